// SPDX-License-Identifier: GPL-2.0
#include <common/schedule.h>

#include "mix.h"

#define EXPONENTIAL	"exp:"

static u32 parse_share(const struct cli_option *option, const char *text, const char *percent,
		       const struct halfsync_mix *mix)
{
	u64 ppm, left = SCHEDULE_PPM;

	if (!strchr(percent, '%'))
		option_check(option, text, "a share needs its percent sign, as in 500us@0.5%");
	option_check(option, text, parse_value(UNIT_PERCENT, percent, &ppm));
	for (u32 i = 0; i < mix->count; i++)
		left -= mix->shares[i].ppm;
	if (ppm > left)
		option_check(option, text, "the shares add up to more than 100%");
	if (ppm && mix->count == HALFSYNC_MAX_SHARES)
		usage_error("--%s '%s': more than %d shares", option->name, text,
			    HALFSYNC_MAX_SHARES);
	return ppm;
}

void mix_parse(const struct cli_option *option, const char *text, u64 *usual_ns,
	       struct halfsync_mix *mix)
{
	char *percent = strdupa(text + strspn(text, " \t")), *time = strsep(&percent, "@");
	struct halfsync_share share = { };

	if (!strncasecmp(time, EXPONENTIAL, strlen(EXPONENTIAL))) {
		share.flags = HALFSYNC_EXPONENTIAL;
		time += strlen(EXPONENTIAL);
	} else if (strchr(time, ':')) {
		option_check(option, text, "the only distribution is exp, as in exp:10us");
	}
	share.ns = option_number(option, time);
	if (!percent) {
		*usual_ns = share.ns;
		mix->flags = share.flags;
		return;
	}
	share.ppm = parse_share(option, text, percent, mix);
	if (share.ppm)
		mix->shares[mix->count++] = share;
}

struct text show_mix_time(u64 ns, u32 flags)
{
	struct text text;

	snprintf(text.s, sizeof(text.s), "%s%.24s", flags & HALFSYNC_EXPONENTIAL ? EXPONENTIAL : "",
		 show_exact(UNIT_TIME, ns).s);
	return text;
}
