/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Stands in for libcuda and libamdhip64.  STANDIN_GPUS has the GPUs' addresses,
 * separated by blanks, or one of the words below.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A device is a handle, which need not be its number. */
#define FIRST_DEVICE 1000

enum {
	NOT_INITIALIZED = 3,
	NO_DEVICE = 100,
	INVALID_DEVICE = 101
};

static char *gpus[64];
static int gpu_count;

static int init(unsigned int flags)
{
	char *text = getenv("STANDIN_GPUS");

	puts("a runtime's chatter");
	fflush(stdout);
	if (!text)
		return NO_DEVICE;
	if (!strcmp(text, "hang"))
		pause();
	if (!strcmp(text, "crash"))
		raise(SIGKILL);
	if (!strcmp(text, "fail") || flags)
		return 803;
	for (char *gpu = strtok(text, " "); gpu; gpu = strtok(NULL, " "))
		gpus[gpu_count++] = gpu;
	return gpu_count ? 0 : NO_DEVICE;
}

static int count(int *result)
{
	*result = gpu_count;
	return gpu_count ? 0 : NOT_INITIALIZED;
}

static int get(int *device, int number)
{
	*device = FIRST_DEVICE + number;
	return number < gpu_count ? 0 : INVALID_DEVICE;
}

static int address(char *text, int size, int device)
{
	if (device < FIRST_DEVICE)
		return INVALID_DEVICE;
	snprintf(text, (size_t) size, "%s", gpus[device - FIRST_DEVICE]);
	return 0;
}

#define EXPORT(function, name)                                                 \
	extern __typeof__(function)(name) __attribute__((alias(#function)))

EXPORT(init, cuInit);
EXPORT(count, cuDeviceGetCount);
EXPORT(get, cuDeviceGet);
EXPORT(address, cuDeviceGetPCIBusId);
EXPORT(init, hipInit);
EXPORT(count, hipGetDeviceCount);
EXPORT(get, hipDeviceGet);
EXPORT(address, hipDeviceGetPCIBusId);
