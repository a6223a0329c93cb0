/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * One snapshot for the threads of a process.  A thread that finds none reads
 * its own rather than wait: reading can take the loader's lock, which a waiting
 * thread may hold.  A forked child starts afresh.
 */
#ifndef NICAFF_CORE_CACHE_H
#define NICAFF_CORE_CACHE_H

#include <pthread.h>

#include "core/log.h"
#include "core/snapshot.h"

struct cache {
	setting_lookup *lookup;
	enum config_user user;

	/* The rest is private. */
	struct settings settings;
	const struct nic_kind *named_kind, *machines_kind; /* or NULL */
	struct snapshot *current;
	unsigned int epoch; /* a snapshot of an earlier one is stale */
	unsigned int forks;
	bool has_read_tree;

	pthread_mutex_t logger_lock;
	struct logger logger;
};

#define CACHE_INIT(lookup_, user_, write_)                                     \
	{                                                                      \
		.lookup = (lookup_), .user = (user_),                          \
		.logger_lock = PTHREAD_MUTEX_INITIALIZER,                      \
		.logger.write = (write_)                                       \
	}

/* The current snapshot, for the caller to release, or NULL. */
struct snapshot *cache_get(struct cache *cache);
void cache_release(struct snapshot *snapshot);

/*
 * Reads a snapshot that is the caller's alone until it is shared, and that the
 * caller releases.  Returns 0 or a resource error.
 */
int cache_read(struct cache *cache, struct snapshot_request request,
	       struct snapshot **snapshot);
void cache_share(struct cache *cache, struct snapshot *snapshot);

/* Both make the current snapshot stale.  Returns as settings_give(). */
void cache_expire(struct cache *cache);
int cache_set(struct cache *cache, enum setting setting, const char *value);

/* With NULL, as at first, the request or else the machine decides the kind. */
void cache_name_kind(struct cache *cache, const struct nic_kind *kind);

/* Whether a request for that kind, or NULL, would read the snapshot's. */
bool cache_would_read(struct cache *cache, const struct nic_kind *kind,
		      const struct snapshot *snapshot);

/* Gives the caller the cache's logger, until it gives it back. */
struct logger *cache_lock_logger(struct cache *cache);
void cache_unlock_logger(struct cache *cache);

/* For when no other thread can use the cache. */
void cache_free(struct cache *cache);

/* Frees what it can without waiting, as a signal handler may be the caller. */
void cache_free_at_exit(struct cache *cache);

#endif
