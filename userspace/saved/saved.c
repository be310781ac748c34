// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <math.h>

#include "saved.h"

#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
#define MAX_FILE_MIB	128

struct contents {
	const char *file;
	char *text;
	size_t size;
};

static struct contents read_all(const char *file)
{
	FILE *in = strcmp(file, "-") ? fopen(file, "re") : stdin;
	size_t most = (size_t)MAX_FILE_MIB << 20;
	/* Pages that are never touched cost nothing. */
	struct contents c = { in == stdin ? "standard input" : file, zalloc(most + 2, 1), 0 };

	if (in)
		c.size = fread(c.text, 1, most + 1, in);
	if (!in || ferror(in))
		usage_error("cannot read '%s': %m", file);
	if (c.size > most)
		usage_error("'%s' is over %d MiB; save a part of a timeline with --from and --to",
			    file, MAX_FILE_MIB);
	if (in != stdin)
		fclose(in);
	return c;
}

static __noreturn void refuse(const struct contents *c, const char *at, const char *why)
{
	size_t line = 1;

	for (const char *before = c->text; before < at; before++)
		line += *before == '\n';
	usage_error("'%s', line %zu: %s: '%.*s'", c->file, line, why,
		    (int)smaller(strcspn(at, "\r\n"), 40), at);
}

/* Moves *@at past the document that starts there. */
static json_object *parse_one(const struct contents *c, const char **at)
{
	json_tokener *parser = allocated(json_tokener_new());
	json_object *json;

	if (**at != '{')
		refuse(c, *at, "text that is not JSON; save nothing but the standard output of --json");
	json = json_tokener_parse_ex(parser, *at, c->text + c->size - *at);
	if (json_tokener_get_error(parser) == json_tokener_continue)
		usage_error("'%s' is cut short: it ends in the middle of its JSON", c->file);
	*at += json_tokener_get_parse_end(parser);
	if (!json)
		refuse(c, *at, json_tokener_error_desc(json_tokener_get_error(parser)));
	json_tokener_free(parser);
	return json;
}

static const char *skip_blanks(const char *at)
{
	while (isspace((unsigned char)*at) || starts_with(at, BYTE_ORDER_MARK))
		at += isspace((unsigned char)*at) ? 1 : strlen(BYTE_ORDER_MARK);
	return at;
}

void saved_read(const char *file, struct documents *documents)
{
	struct contents c = read_all(file);
	const char *at = skip_blanks(c.text);

	if (strlen(c.text) < c.size)
		usage_error("'%s' has zero bytes, so it is UTF-16 or not text: save it as UTF-8, or convert it with 'iconv -f UTF-16 -t UTF-8'",
			    c.file);
	if (!*at)
		usage_error("'%s' is empty: the command that was to fill it may have failed",
			    c.file);
	for (; *at; at = skip_blanks(at)) {
		struct saved document = { parse_one(&c, &at), c.file };
		double version = saved_number(document, "/version");

		if (version != DOCUMENT_VERSION)
			usage_error("'%s' has version %g, and this tool reads version %d", c.file,
				    version, DOCUMENT_VERSION);
		array_add(documents, document);
	}
	free(c.text);
}

void documents_free(struct documents *documents)
{
	for_each(document, documents)
		json_object_put(document->json);
	free(documents->at);
}

static __noreturn void malformed(struct saved in, const char *path)
{
	usage_error("'%s' is not a result of halfsync --json: %s is missing or wrong", in.file,
		    path + 1);
}

bool saved_has(struct saved in, const char *path)
{
	return !json_pointer_get(in.json, path, &in.json) && in.json;
}

struct saved saved_member(struct saved in, const char *path, json_type type)
{
	if (json_pointer_get(in.json, path, &in.json) ||
	    !(json_object_is_type(in.json, type) ||
	      (type == json_type_double && json_object_is_type(in.json, json_type_int))))
		malformed(in, path);
	return in;
}

double saved_number(struct saved in, const char *path)
{
	double value = json_object_get_double(saved_member(in, path, json_type_double).json);

	if (!(value >= 0 && value < 1e20))
		malformed(in, path);
	return value;
}

const char *saved_string(struct saved in, const char *path)
{
	return json_object_get_string(saved_member(in, path, json_type_string).json);
}

bool saved_is(struct saved in, const char *path, const char *text)
{
	return !strcmp(saved_string(in, path), text);
}

size_t saved_length(struct saved array)
{
	return json_object_array_length(array.json);
}

struct saved saved_at(struct saved array, size_t index)
{
	return (struct saved){ json_object_array_get_idx(array.json, index), array.file };
}

/* JSON has one kind of number, and a program that rewrites a file may put 5000.0 for 5000. */
static u64 integer_at(struct saved in, const char *path)
{
	if (fmod(saved_number(in, path), 1))
		malformed(in, path);
	return json_object_get_uint64(saved_member(in, path, json_type_double).json);
}

/* Version 1 has gained members. Where one is absent, the run did without it. */
static u64 integer_or_zero(struct saved in, const char *path)
{
	return json_pointer_get(in.json, path, &in.json) ? 0 : json_object_get_uint64(in.json);
}

static u64 word_at(struct saved in, const char *path, const char *const *words)
{
	int index = word_index(saved_string(in, path), words);

	if (index < 0)
		malformed(in, path);
	return index;
}

static void read_mix(struct saved config, const char *path, struct halfsync_mix *mix,
		     __u64 *usual_ns)
{
	struct saved shares;

	if (!saved_has(config, path))
		return;
	config = saved_member(config, path, json_type_object);
	shares = saved_member(config, "/shares", json_type_array);
	if (integer_or_zero(config, "/replayed"))
		*usual_ns = integer_or_zero(config, "/mean_ns");
	mix->flags = integer_or_zero(config, "/exponential") ? HALFSYNC_EXPONENTIAL : 0;
	mix->count = smaller(saved_length(shares), HALFSYNC_MAX_SHARES);
	for (u32 i = 0; i < mix->count; i++) {
		struct saved share = saved_at(shares, i);

		mix->shares[i] = (struct halfsync_share){
			integer_or_zero(share, "/ns"),
			lround(fmin(saved_number(share, "/percent"), 100) * 1e4),
			integer_or_zero(share, "/exponential") ? HALFSYNC_EXPONENTIAL : 0
		};
	}
}

void saved_load(struct saved run, struct saved_load *out)
{
	struct saved config = saved_member(run, "/config", json_type_object);
	struct load *load = &out->load;
	char path[WORD_MAX];

	*out = (struct saved_load){ .load = load_defaults() };
	for (const struct abi_field *field = config_fields; field->name; field++) {
		snprintf(path, sizeof(path), "/%s", field->name);
		if (!saved_has(config, path))
			continue;
		*abi_at(&load->config, field) = field->words ? word_at(config, path, field->words) :
							       integer_at(config, path);
	}
	load->source = word_at(config, "/source", source_names);
	load->threads = integer_or_zero(config, "/threads");
	load->batch = integer_or_zero(config, "/batch");
	load->retry = integer_or_zero(config, "/retry");
	load->spread = integer_or_zero(config, "/spread");
	load->background = integer_or_zero(config, "/background");
	load->extra.window = integer_or_zero(config, "/window");
	load->extra.response_ns = integer_or_zero(config, "/response_ns");
	read_mix(config, "/work", &load->extra.work, &load->config.work_ns);
	read_mix(config, "/sleep", &load->extra.sleep, &load->config.sleep_ns);
	if (saved_has(config, "/replay")) {
		load->replay = &out->replay;
		load->replay_path = saved_string(config, "/replay/file");
		out->replay.count = integer_or_zero(config, "/replay/events");
		out->replay_crc = integer_or_zero(config, "/replay/crc");
	}
	load_default_traffic(load);
}

struct requirement saved_requirement(struct saved run)
{
	const struct cli_option option = { .name = "require" };
	struct requirement requirement = { };

	if (saved_has(run, "/require"))
		option_requirement(&option, saved_string(run, "/require"), &requirement);
	if (saved_has(run, "/max_latency_ns"))
		requirement_add(&requirement, (struct goal){
			HALFSYNC_SPAN_START, P100, integer_or_zero(run, "/max_latency_ns")
		});
	return requirement;
}
