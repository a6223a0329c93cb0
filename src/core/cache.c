/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>

#include "core/cache.h"
#include "read/job/launcher.h"

/* It is held only briefly or to read a setting's file, so one serves all. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned int forks;

static void after_fork_in_child(void)
{
	pthread_mutex_init(&lock, NULL);
	forks++;
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, after_fork_in_child);
}

void cache_release(struct snapshot *snapshot)
{
	if (snapshot && atomic_fetch_sub(&snapshot->users, 1) == 1) {
		snapshot_free(snapshot);
		free(snapshot);
	}
}

static void replace_current(struct cache *cache, struct snapshot *snapshot)
{
	struct snapshot *old = cache->current;

	if (snapshot)
		snapshot->users++;
	cache->current = snapshot;
	cache_release(old);
}

static void enter(struct cache *cache)
{
	pthread_mutex_lock(&lock);
	if (cache->forks == forks)
		return;

	/* A worker may have a rank, a binding and settings of its own. */
	cache->forks = forks;
	cache->epoch++;
	replace_current(cache, NULL);
	settings_forget_lookups(&cache->settings);
	pthread_mutex_init(&cache->logger_lock, NULL);
	cache->logger.logged_count = 0;
}

static void leave(void)
{
	pthread_mutex_unlock(&lock);
}

struct snapshot *cache_get(struct cache *cache)
{
	struct snapshot *snapshot;

	enter(cache);
	snapshot = cache->current;
	if (snapshot && snapshot->epoch == cache->epoch)
		snapshot->users++;
	else
		snapshot = NULL;
	leave();
	return snapshot;
}

static const struct nic_kind *kind_to_read(const struct cache *cache,
					   const struct nic_kind *wanted)
{
	if (cache->named_kind)
		return cache->named_kind;
	return wanted ? wanted : cache->machines_kind;
}

/* Under the lock, since a map may be a pipe that only one thread can drain. */
static int copy_settings(struct cache *cache, const struct nic_kind *wanted,
			 struct settings *copy)
{
	const char *provider;
	int ret;

	if (!kind_to_read(cache, wanted)) {
		ret = machine_find_kind(cache->lookup, &cache->machines_kind);
		if (ret)
			return ret;
	}
	provider = kind_to_read(cache, wanted)->provider;
	if (cache->settings.provider != provider)
		settings_forget_lookups(&cache->settings);
	cache->settings.provider = provider;

	ret = settings_look_up(&cache->settings, cache->lookup);

	if (!ret)
		ret = config_read_files(&cache->settings, cache->user);
	return ret ? ret : settings_copy(copy, &cache->settings);
}

int cache_read(struct cache *cache, struct snapshot_request request,
	       struct snapshot **snapshot)
{
	struct snapshot *fresh = calloc(1, sizeof(*fresh)), *earlier;
	int ret;

	*snapshot = fresh;
	if (!fresh)
		return -ENOMEM;
	fresh->users = 1;

	enter(cache);
	ret = copy_settings(cache, request.kind, &fresh->config.settings);
	fresh->epoch = cache->epoch;
	request.spare_hwloc = cache->has_read_tree;
	earlier = cache->current;
	if (earlier)
		earlier->users++;
	leave();

	request.earlier = earlier;
	if (!ret)
		ret = config_parse(&fresh->config, cache->user,
				   &fresh->reports);
	if (!ret)
		ret = snapshot_read(fresh, &request);
	cache_release(earlier);
	return ret;
}

void cache_share(struct cache *cache, struct snapshot *snapshot)
{
	enter(cache);
	if (snapshot->epoch == cache->epoch)
		replace_current(cache, snapshot);
	cache->has_read_tree |= snapshot->machine.parts & PART_PLACES;
	leave();
}

void cache_expire(struct cache *cache)
{
	enter(cache);
	cache->epoch++;
	leave();
}

int cache_set(struct cache *cache, enum setting setting, const char *value)
{
	int ret;

	enter(cache);
	cache->epoch++;
	ret = settings_give(&cache->settings, setting, value);
	leave();
	return ret;
}

void cache_name_kind(struct cache *cache, const struct nic_kind *kind)
{
	enter(cache);
	cache->epoch++;
	cache->named_kind = kind;
	cache->machines_kind = NULL;
	settings_forget_lookups(&cache->settings);
	leave();
}

bool cache_would_read(struct cache *cache, const struct nic_kind *kind,
		      const struct snapshot *snapshot)
{
	enter(cache);
	kind = kind_to_read(cache, kind);
	leave();
	return snapshot && kind && kind->provider == snapshot->machine.provider;
}

struct logger *cache_lock_logger(struct cache *cache)
{
	/* A forked child gets a new lock there. */
	enter(cache);
	leave();

	pthread_mutex_lock(&cache->logger_lock);
	return &cache->logger;
}

void cache_unlock_logger(struct cache *cache)
{
	pthread_mutex_unlock(&cache->logger_lock);
}

void cache_free(struct cache *cache)
{
	replace_current(cache, NULL);
	settings_free(&cache->settings);
}

void cache_free_at_exit(struct cache *cache)
{
	/* With threads, free() takes a lock that the handler may be under. */
	if (process_may_have_threads() || pthread_mutex_trylock(&lock))
		return;
	cache->epoch++;
	cache_free(cache);
	leave();
}
