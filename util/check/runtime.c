/* SPDX-License-Identifier: BSD-2-Clause */
/* check --runtime: our numbering of the GPUs, held against the vendor's. */
#include "check/check.h"
#include "read/library.h"

#define MAX_GPUS 256

/* Without persistence mode, CUDA starts each GPU in turn. */
#define DEFAULT_SECONDS 60
#define MAX_SECONDS 3600

/* CUDA_ERROR_NO_DEVICE, and hipErrorNoDevice */
#define NO_DEVICE 100

/* CUDA's driver API and HIP agree on these.  Each returns 0 for success. */
struct runtime_functions {
	int (*init)(unsigned int flags);
	int (*count)(int *count);
	int (*get)(int *device, int number);
	int (*address)(char *text, int size, int device);
};

#define AT(member) offsetof(struct runtime_functions, member)

static const struct runtime {
	const char *name;
	const char *files[6];
	struct symbol symbols[4];
} runtimes[GPU_VENDOR_COUNT] = {
	[GPU_NVIDIA] = {"CUDA",
			{"libcuda.so.1"},
			{{"cuInit", AT(init)},
			 {"cuDeviceGetCount", AT(count)},
			 {"cuDeviceGet", AT(get)},
			 {"cuDeviceGetPCIBusId", AT(address)}}},
	[GPU_AMD] = {"HIP",
		     {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6",
		      "libamdhip64.so.5", "/opt/rocm/lib/libamdhip64.so"},
		     {{"hipInit", AT(init)},
		      {"hipGetDeviceCount", AT(count)},
		      {"hipDeviceGet", AT(get)},
		      {"hipDeviceGetPCIBusId", AT(address)}}},
};

struct answer {
	struct sentence failure; /* empty on success */
	int count;
	pci_addr_t gpus[MAX_GPUS];
};

static struct sentence ask(const struct runtime *runtime, struct answer *answer)
{
	const char *const *file = runtime->files;
	struct runtime_functions call;
	int ret;

	while (*file && !library_bind(*file, SYMBOLS_OF_FILE, runtime->symbols,
				      ARRAY_SIZE(runtime->symbols), &call))
		file++;
	if (!*file)
		return sentence("cannot be loaded from %s", *runtime->files);
	ret = call.init(0);
	if (!ret)
		ret = call.count(&answer->count);
	if (answer->count < 0 || answer->count > MAX_GPUS)
		return sentence("counts %d GPUs", answer->count);

	for (int i = 0; !ret && i < answer->count; i++) {
		char text[32] = "";
		int device;

		ret = call.get(&device, i);
		if (!ret)
			ret = call.address(text, sizeof(text) - 1, device);
		if (!ret && !pci_parse(span_of(text), &answer->gpus[i]))
			return sentence("gives the address \"%s\"", text);
	}
	if (ret && (ret != NO_DEVICE || answer->count))
		return sentence("fails with error %d", ret);
	return (struct sentence){""};
}

/* A runtime may crash, hang or print. */
static void ask_in_child(void *runtime, void *answer)
{
	if (freopen("/dev/null", "w", stdout))
		dup2(STDOUT_FILENO, STDERR_FILENO);
	((struct answer *) answer)->failure = ask(runtime, answer);
}

static void compare_numbers(struct audit *audit, const char *name,
			    const struct answer *answer)
{
	static const char remedy[] =
		"name each GPU by its PCI address; for CUDA, first try "
		"CUDA_DEVICE_ORDER=PCI_BUS_ID";
	const struct process *process = &audit->invocation->snapshot.process;
	size_t count = (size_t) answer->count, same = 0;
	json_t *gpus = json_array();

	for (size_t i = 0; i < count; i++) {
		pci_addr_t addr = answer->gpus[i];

		/* An AMD partition's number stands in the function's place. */
		if (!machine_gpu(audit->machine, addr))
			addr = pci_card(addr);
		json_append(gpus, json_of_pci(addr));
		if (same < i || i >= process->gpu_count)
			continue;
		if (addr == process->gpus[i])
			same++;
		else
			add_finding(audit, false, remedy,
				    "GPU %zu is %s to %s, but %s to nicaff", i,
				    pci_text(addr).text, name,
				    pci_text(process->gpus[i]).text);
	}
	if (count != process->gpu_count)
		add_finding(audit, false, remedy,
			    "%s counts %zu GPUs, and nicaff %zu", name, count,
			    process->gpu_count);
	json_object_set_new(
		audit->in_force, "runtime",
		json_pack("{s:s, s:o, s:b}", "name", name, "gpus", gpus,
			  "agrees",
			  same == count && count == process->gpu_count));
}

double runtime_timeout(const struct options *options)
{
	if (option_value(options, "timeout") &&
	    !option_value(options, "runtime"))
		errx(EXIT_USAGE, "--timeout has no effect without --runtime");
	return option_seconds(options, "timeout", DEFAULT_SECONDS, 1,
			      MAX_SECONDS);
}

void check_numbering(struct audit *audit)
{
	const struct options *options = &audit->invocation->options;
	enum gpu_vendor vendor = GPU_INTEL;
	const struct runtime *runtime;
	double seconds = runtime_timeout(options);
	const struct answer *answer;
	struct sentence failure;

	if (!option_value(options, "runtime"))
		return;
	for (size_t i = 0; i < audit->machine->gpu_count; i++)
		if (audit->machine->gpus[i].vendor < vendor)
			vendor = audit->machine->gpus[i].vendor;
	runtime = &runtimes[vendor];
	if (!runtime->name) {
		add_finding(audit, true,
			    "hold any other GPUs' numbers in fi_affinity show "
			    "against their vendor's tool",
			    "there is no NVIDIA or AMD GPU, so no runtime was "
			    "asked");
		return;
	}

	answer = ask_child(ask_in_child, (void *) runtime, sizeof(*answer),
			   seconds);
	failure = answer ? answer->failure :
		  errno == ETIME ?
			   sentence("gives no answer in %g s", seconds) :
			   sentence("crashes");
	if (!answer || *failure.text)
		add_finding(audit, false,
			    "run it as a job would, with the runtime's folder "
			    "in LD_LIBRARY_PATH; see that nvidia-smi or "
			    "amd-smi works",
			    "the GPUs' numbers are untested: %s %s",
			    runtime->name, failure.text);
	else
		compare_numbers(audit, runtime->name, answer);
}
