// SPDX-License-Identifier: BSD-2-Clause
/* model.bin: a header, tagged sections, and a checksum of all that. */
#include <ctype.h>
#include <inttypes.h>
#include <zlib.h>

#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "model/bundle.h"

#define FORMAT_VERSION 1
#define TAG_SIZE 4
#define MAX_NOTES 65536

/* As in PNG, the odd bytes show a file that was mangled as text. */
#define MAGIC "\x89XDPML\r\n"
static const char magic[8] = MAGIC;

static void write_inputs(const struct bundle *bundle, struct buffer *out)
{
	schema_write(&bundle->schema, out);
}

static int read_inputs(struct bundle *bundle, struct reader *in)
{
	return schema_read(&bundle->schema, in);
}

static void write_classes(const struct bundle *bundle, struct buffer *out)
{
	put_uint(out, bundle->n_classes);
	for (uint32_t i = 0; i < bundle->n_classes; i++) {
		put_string(out, bundle->classes[i].name);
		put_uint(out, bundle->classes[i].action.kind);
		put_uint(out, bundle->classes[i].action.rate);
	}
}

static int read_classes(struct bundle *bundle, struct reader *in)
{
	for (size_t left = get_count(in, MAX_CLASSES); left; left--) {
		autofree char *name = get_string(in);

		in->failed |= bundle_find_class(bundle, name) >= 0;

		struct action *action = &bundle_add_class(bundle, name)->action;

		action->kind = get_uint(in, ACTION_LIMIT);
		action->rate = get_uint(in, MAX_RATE);
		in->failed |= (action->kind == ACTION_LIMIT) != (action->rate > 0);
	}
	return 0;
}

static void write_pipeline(const struct bundle *bundle, struct buffer *out)
{
	put_uint(out, bundle->scoring.link);
	put_uint(out, bundle->scoring.regression);
	put_double(out, bundle->scoring.scale);
	put_double(out, bundle->scoring.error);
	pipeline_write(&bundle->pipeline, out);
}

int bundle_check_classes(const struct bundle *bundle)
{
	const struct stage *decision = pipeline_decision(&bundle->pipeline);

	if (bundle->pipeline.registers[decision->first_output].hi >=
	    MIN(bundle->n_classes, decide_choices(decision)))
		return fail("the pipeline gives a class that has no name or no margin");
	return 0;
}

static int read_pipeline(struct bundle *bundle, struct reader *in)
{
	struct pipeline *pipeline = &bundle->pipeline;

	bundle->scoring.link = get_uint(in, UINT16_MAX);
	bundle->scoring.regression = get_uint(in, 1);
	bundle->scoring.scale = get_double(in);
	bundle->scoring.error = get_double(in);
	if (bundle->scoring.link >= LINK_COUNT)
		return fail("the model's link function needs a newer xdpml");

	for (size_t i = 0; i < bundle->schema.n_inputs; i++)
		pipeline_add_input(pipeline, input_domain(&bundle->schema.inputs[i]));
	return pipeline_read(pipeline, in) ?: bundle_check_classes(bundle);
}

static void write_model(const struct bundle *bundle, struct buffer *out)
{
	if (bundle->model.form)
		model_write(&bundle->model, out);
}

static int read_model(struct bundle *bundle, struct reader *in)
{
	model_read(&bundle->model, in);
	if (in->failed || !bundle->model.form) {
		in->left = 0;
		return 0;
	}
	in->failed =
		bundle->model.n_outputs != pipeline_decision(&bundle->pipeline)->n_inputs ||
		(!bundle->model.regression && MAX(bundle->model.n_outputs, 2) > bundle->n_classes);
	return model_check(&bundle->model, bundle->schema.n_inputs);
}

static void write_notes(const struct bundle *bundle, struct buffer *out)
{
	for (uint32_t i = 0; i < bundle->n_notes; i++) {
		put_string(out, bundle->notes[i].key);
		put_string(out, bundle->notes[i].value);
	}
}

static int read_notes(struct bundle *bundle, struct reader *in)
{
	while (in->left && !in->failed) {
		autofree char *key = get_string(in);

		if (bundle->n_notes == MAX_NOTES)
			return fail("the model has more than the limit of %d notes", MAX_NOTES);
		bundle_add_note(bundle, key, get_string(in));
	}
	return 0;
}

/* In file order. A tag in capitals is required; a reader may skip any other. */
static const struct section {
	const char *tag;
	void (*write)(const struct bundle *bundle, struct buffer *out);
	int (*read)(struct bundle *bundle, struct reader *in);
	/* Most models do not have it. */
	bool rare;
} sections[] = {
	{ "INPT", write_inputs, read_inputs },	   { "CLAS", write_classes, read_classes },
	{ "PIPE", write_pipeline, read_pipeline }, { "PHAS", phases_write, phases_read, true },
	{ "modl", write_model, read_model },	   { "note", write_notes, read_notes },
};

static bool is_required(const char *tag)
{
	return isupper((unsigned char)tag[0]);
}

struct buffer bundle_encode(const struct bundle *bundle)
{
	scoped(buffer_free) struct buffer body = {};
	struct buffer out = {};

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		scoped(buffer_free) struct buffer section = {};

		sections[i].write(bundle, &section);
		if (!section.len)
			continue;
		put_bytes(&body, sections[i].tag, TAG_SIZE);
		put_u64(&body, section.len);
		put_bytes(&body, section.data, section.len);
	}

	put_bytes(&out, magic, sizeof(magic));
	put_u32(&out, FORMAT_VERSION);
	put_u64(&out, body.len);
	put_bytes(&out, body.data, body.len);
	put_u32(&out, crc32_z(0, out.data, out.len));
	return out;
}

static int open_body(const uint8_t *data, size_t len, struct reader *body)
{
	struct reader in = { .at = data, .left = len };

	if (!len)
		return fail("the file is empty");
	if (memcmp(data, magic, MIN(len, sizeof(magic))) != 0)
		return fail("not an xdpml model; `xdpml train` and `xdpml compile` make one");
	get_bytes(&in, sizeof(magic));

	uint32_t version = get_u32(&in);

	body->left = get_u64(&in);
	body->at = get_bytes(&in, body->left);

	uint32_t checksum = get_u32(&in);

	if (version > FORMAT_VERSION)
		return fail("the model is in format %u, and this xdpml reads up to %d; upgrade it",
			    version, FORMAT_VERSION);
	if (in.failed)
		return fail("the model is cut short after %zu bytes", len);
	if (in.left || checksum != crc32_z(0, data, len - sizeof(checksum)))
		return fail("the model is damaged: its checksum does not match");
	return 0;
}

static int require_none_of(size_t from, size_t to)
{
	for (size_t i = from; i < to; i++)
		if (is_required(sections[i].tag) && !sections[i].rare)
			return fail("the model is damaged: it has no %s section", sections[i].tag);
	return 0;
}

static int read_sections(struct bundle *bundle, struct reader *body)
{
	size_t next = 0;

	while (body->left) {
		const char *tag = get_bytes(body, TAG_SIZE);
		struct reader in = { .left = get_u64(body) };
		size_t found = next;

		in.at = get_bytes(body, in.left);
		if (body->failed)
			return fail("the model is damaged: a section runs past its end");

		while (found < ARRAY_SIZE(sections) &&
		       memcmp(tag, sections[found].tag, TAG_SIZE) != 0)
			found++;
		if (found == ARRAY_SIZE(sections)) {
			if (is_required(tag))
				return fail("the model's %.4s section needs a newer xdpml", tag);
			continue;
		}
		if (require_none_of(next, found) || sections[found].read(bundle, &in))
			return -1;
		if (in.failed || in.left)
			return fail("the model is damaged: its %.4s section does not parse", tag);
		next = found + 1;
	}
	return require_none_of(next, ARRAY_SIZE(sections));
}

int bundle_decode(struct bundle *bundle, const void *data, size_t len)
{
	scoped(bundle_free) struct bundle decoded = {};
	struct reader body = {};

	if (open_body(data, len, &body) || read_sections(&decoded, &body))
		return -1;
	*bundle = take(decoded);
	return 0;
}

int bundle_load(struct bundle *bundle, const char *path)
{
	scoped(buffer_free) struct buffer file = {};

	if (file_read_if_marked(path, MAGIC, MAX_BUNDLE_BYTES, &file))
		return -1;
	return bundle_decode(bundle, file.data, file.len) ? fail_in("%s", path) : 0;
}

int bundle_save(const struct bundle *bundle, const char *path)
{
	scoped(buffer_free) struct buffer file = bundle_encode(bundle);
	scoped(bundle_free) struct bundle read_back = {};

	if (bundle_find_class(bundle, MALFORMED_CLASS) >= 0 &&
	    !schema_require_packets(&bundle->schema))
		return fail(
			"%s: not written: the class \"%s\" is kept for packets that do not parse\n"
			"give yours another name",
			path, MALFORMED_CLASS);
	/* A good file is never replaced by one that would not open. */
	if (file.len > MAX_BUNDLE_BYTES)
		return fail("%s: the model takes %s; the limit is %s", path,
			    text_bytes(file.len).text, text_bytes(MAX_BUNDLE_BYTES).text);
	if (bundle_decode(&read_back, file.data, file.len))
		return fail_in("%s: not written", path);
	return file_replace(path, file.data, file.len);
}

uint32_t bundle_checksum(const struct buffer *file)
{
	return get_u32(
		&(struct reader){ file->data + file->len - sizeof(uint32_t), sizeof(uint32_t) });
}
