// SPDX-License-Identifier: BSD-2-Clause
#include "service/service.h"

#include <signal.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/stop.h"
#include "service/http.h"
#include "service/logins.h"
#include "service/metrics.h"
#include "service/stamps.h"
#include "xdp/filter.h"
#include "xdp/kernel.h"

#define ROUND_INTERVAL (250 * NS_PER_MS)
/* Holds the path of the config that was saved last. Unlike a signal, it reaches a container. */
#define SAVE_NOTE LOCK_FOLDER "/saved"

struct service {
	const char *path;
	struct config config;
	/* One for each section. */
	struct post *posts;
	bool reload_failed;

	struct stamps models, save_note;
	/* Where the config's symbolic links led. Kubernetes updates a volume by moving one. */
	char *target;

	struct http *http;
	bool http_failed;
};

static volatile sig_atomic_t hung_up;

static void note_hang_up(int number)
{
	hung_up = true;
}

static void service_free(struct service *service)
{
	if (service->http)
		http_stop(service->http);
	for (size_t i = 0; i < service->config.n_sections; i++)
		post_leave(&service->posts[i]);
	free(service->posts);
	config_free(&service->config);
	stamps_free(&service->models);
	stamps_free(&service->save_note);
	free(service->target);
}

static void move_posts(struct service *service, const struct config *config, bool asked)
{
	struct post *posts = xcalloc(config->n_sections, sizeof(*posts));

	for (size_t i = 0; i < service->config.n_sections; i++) {
		const char *interface = service->config.sections[i].interface;
		const struct section *section = config_section(config, interface);

		if (section) {
			posts[section - config->sections] = service->posts[i];
		} else {
			post_leave(&service->posts[i]);
			notice("%s: left the config; its filter stays until `xdpml detach %s`",
			       interface, interface);
		}
	}
	for (size_t i = 0; i < config->n_sections; i++)
		post_set_section(&posts[i], &config->sections[i], asked);
	free(service->posts);
	service->posts = posts;
}

static void watch_models(struct stamps *stamps, const struct config *config)
{
	for (size_t i = 0; i < config->n_sections; i++) {
		if (config->sections[i].options.model_name)
			stamps_add(stamps, config->sections[i].options.model_name);
		if (config->sections[i].second_path)
			stamps_add(stamps, config->sections[i].second_path);
	}
}

static int load(struct service *service, bool asked)
{
	scoped(config_free) struct config config = {};
	scoped(stamps_free) struct stamps models = {};

	if (config_read(service->path, &config))
		return -1;
	/* The models of a refused config are watched as well: mending one brings it in. */
	watch_models(&service->models, &config);
	watch_models(&models, &config);
	if (config_load_models(&config) || logins_check(&config))
		return -1;

	if (service->http && !endpoint_equals(&config.metrics, &service->config.metrics))
		http_stop(take(service->http));
	service->http_failed = false;
	move_posts(service, &config, asked);
	config_free(&service->config);
	service->config = take(config);
	stamps_free(&service->models);
	service->models = take(models);
	return 0;
}

static bool link_moved(struct service *service)
{
	autofree char *old = service->target;

	service->target = realpath(service->path, NULL);
	if (!service->target)
		service->target = take(old);
	return old && strcmp(old, service->target) != 0;
}

int service_announce_save(const char *path)
{
	return file_replace(SAVE_NOTE, path, strlen(path));
}

static bool was_saved(struct service *service)
{
	scoped(buffer_free) struct buffer path = {};

	return stamps_changed(&service->save_note) && !file_read(SAVE_NOTE, PATH_MAX, &path) &&
	       file_is_same((char *)path.data, service->path);
}

static void reload_if_due(struct service *service)
{
	bool asked = __atomic_exchange_n(&hung_up, false, __ATOMIC_RELAXED), due = asked;

	due |= stamps_changed(&service->models);
	due |= link_moved(service);
	due |= was_saved(service);
	if (!due)
		return;
	service->reload_failed = load(service, asked);
	if (service->reload_failed)
		warning("%s\nnot reloaded: everything runs as before", error_message());
	else
		notice("reloaded %s", service->config.path);
}

static void write_metrics(void *context, FILE *out)
{
	const struct service *service = context;

	metrics_write(out, service->posts, service->config.n_sections, service->reload_failed);
}

/* A port that is taken, or an address that is not up yet, is no reason not to filter. */
static void start_http(struct service *service)
{
	if (service->http || service->config.metrics.any.sa_family == AF_UNSPEC)
		return;
	service->http = http_start(&service->config.metrics, write_metrics, service);
	if (!service->http && !service->http_failed)
		warning("%s; trying on", error_message());
	service->http_failed = !service->http;
}

static void do_round(struct service *service)
{
	reload_if_due(service);
	for (size_t i = 0; i < service->config.n_sections; i++)
		post_tend(&service->posts[i]);
	start_http(service);
}

int service_run(const char *path)
{
	scoped(service_free) struct service service = { .path = path };

	stop_on_signals();
	signal(SIGHUP, note_hang_up);
	stamps_add(&service.save_note, SAVE_NOTE);
	link_moved(&service);
	if (load(&service, true) || kernel_require_privileges())
		return -1;
	if (!service.config.n_sections)
		warning("%s lists no interface yet", service.config.path);

	for (uint64_t next_round = 0; !stop_requested();) {
		if (hung_up || kernel_now() >= next_round) {
			do_round(&service);
			next_round = kernel_now() + ROUND_INTERVAL;
		}

		uint64_t now = kernel_now();

		http_serve(service.http, (int)howmany(MAX(next_round, now) - now, NS_PER_MS));
	}
	notice("stopped; the filters stay attached");
	return 0;
}
