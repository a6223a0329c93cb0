/* SPDX-License-Identifier: BSD-2-Clause */
/* check --runtime: our numbering of the GPUs, held against the vendor's. */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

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

#define FUNCTION(name, member)                                                 \
	{                                                                      \
		name, offsetof(struct runtime_functions, member)               \
	}

static const struct runtime {
	const char *name;
	const char *files[6];
	struct symbol symbols[4];
} runtimes[GPU_VENDOR_COUNT] = {
	[GPU_NVIDIA] = {"CUDA",
			{"libcuda.so.1"},
			{FUNCTION("cuInit", init),
			 FUNCTION("cuDeviceGetCount", count),
			 FUNCTION("cuDeviceGet", get),
			 FUNCTION("cuDeviceGetPCIBusId", address)}},
	[GPU_AMD] = {"HIP",
		     {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6",
		      "libamdhip64.so.5", "/opt/rocm/lib/libamdhip64.so"},
		     {FUNCTION("hipInit", init),
		      FUNCTION("hipGetDeviceCount", count),
		      FUNCTION("hipDeviceGet", get),
		      FUNCTION("hipDeviceGetPCIBusId", address)}},
};

struct answer {
	struct sentence failure; /* empty on success */
	int count;
	pci_addr_t gpus[MAX_GPUS];
};

_Static_assert(sizeof(struct answer) <= PIPE_BUF, "it is sent in one piece");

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

/* A runtime may crash, print, or hang in a driver where no signal ends it. */
static void ask_in_child(const struct runtime *runtime, int seconds,
			 struct answer *answer)
{
	struct pollfd reply = {.events = POLLIN};
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		err(EXIT_USAGE, "cannot ask %s", runtime->name);
	child = fork();
	if (child < 0)
		err(EXIT_USAGE, "cannot ask %s", runtime->name);
	if (!child) {
		int null = open("/dev/null", O_WRONLY);

		dup2(null, STDOUT_FILENO);
		dup2(null, STDERR_FILENO);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		answer->failure = ask(runtime, answer);
		_exit(write(ends[1], answer, sizeof(*answer)) < 0);
	}
	close(ends[1]);
	reply.fd = ends[0];
	if (poll(&reply, 1, seconds * 1000) <= 0)
		answer->failure = sentence("gives no answer in %d s", seconds);
	else if (read(reply.fd, answer, sizeof(*answer)) != sizeof(*answer))
		answer->failure = sentence("crashes");
	close(reply.fd);
	kill(child, SIGKILL);
	waitpid(child, NULL, WNOHANG);
}

static void compare_numbers(struct audit *audit, const char *name,
			    const struct answer *answer)
{
	static const char remedy[] =
		"name each GPU by its PCI address; for CUDA, first try "
		"CUDA_DEVICE_ORDER=PCI_BUS_ID";
	const struct process *process = &audit->invocation->snapshot.process;
	size_t count = (size_t) answer->count, same = 0;
	json_t *gpus = need_memory(json_array());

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
		need_memory(json_pack(
			"{s:s, s:o, s:b}", "name", name, "gpus", gpus, "agrees",
			same == count && count == process->gpu_count)));
}

int runtime_timeout(const struct options *options)
{
	const char *text = option_value(options, "timeout");
	int seconds = DEFAULT_SECONDS;

	if (text && !option_value(options, "runtime"))
		errx(EXIT_USAGE, "--timeout has no effect without --runtime");
	if (text && (!span_to_int(span_of(text), &seconds) || !seconds ||
		     seconds > MAX_SECONDS))
		errx(EXIT_USAGE, "--timeout takes whole seconds, from 1 to %d",
		     MAX_SECONDS);
	return seconds;
}

static void check_numbering(struct audit *audit)
{
	const struct options *options = &audit->invocation->options;
	enum gpu_vendor vendor = GPU_INTEL;
	const struct runtime *runtime;
	struct answer answer = {0};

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

	ask_in_child(runtime, runtime_timeout(options), &answer);
	if (*answer.failure.text)
		add_finding(audit, false,
			    "run it as a job would, with the runtime's folder "
			    "in LD_LIBRARY_PATH; see that nvidia-smi or "
			    "amd-smi works",
			    "the GPUs' numbers are untested: %s %s",
			    runtime->name, answer.failure.text);
	else
		compare_numbers(audit, runtime->name, &answer);
}

const struct check gpu_numbering_check = {"gpu-numbering", SEVERITY_FAULT,
					  check_numbering,
					  NEEDS_PLAN | NEEDS_LIVE};
