#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The readers behind --replay. The files in traces/ were recorded in a guest, from
# two lines of the simulator (26 and 27) and QEMU's edu device (21).
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

top=$(readlink -f "$(dirname "$0")/../..")
traces=$top/selftests/host/traces
dump=$tmp/dump
# A sanitizer's status must not pass for a refusal.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99

builds() {
	cd "$top"
	"${CC:-cc}" -O1 -g '-fsanitize=address,undefined' -fno-sanitize-recover=all -D_GNU_SOURCE \
		-Werror -Imodule -Imodule/include -Iuserspace -o "$dump" selftests/host/replay_dump.c \
		userspace/replay/*.c userspace/cli/{message,units,words}.c module/common/values.c -lcsv
}

# gives EVENTS TEXT [NOTE]: the events are separated by commas, and TEXT is a format for printf.
gives() {
	# shellcheck disable=SC2059
	printf "$2" | "$dump" - >"$tmp/events" 2>"$tmp/stderr" || fail "$2: $(<"$tmp/stderr")"
	expect "$(paste -sd, "$tmp/events")" = "$1"
	if [ $# -gt 2 ]; then
		grep -e "$3" "$tmp/stderr"
	else
		expect -z "$(<"$tmp/stderr")"
	fi
}

# rejects PATTERN FILE [IRQ]
rejects() {
	exits 2 "$dump" "${@:2}" >"$tmp/events" 2>"$tmp/stderr"
	grep -E -e "$1" "$tmp/stderr" || fail "wanted '$1', not: $(<"$tmp/stderr")"
	expect ! -s "$tmp/events"
}

# rejects_text PATTERN TEXT [IRQ]
rejects_text() {
	# shellcheck disable=SC2059
	printf "$2" >"$tmp/file"
	rejects "$1" "$tmp/file" "${@:3}"
}

spreadsheets() {
	local text

	while read -r text; do
		gives '0 2000 - -,1500000 1234500 - -' "$text"
	done <<-'END'
		time,work\n0,2us\n0.0015,1234.5us\n
		work,time\n0.000002,7\n0.0012345,7.0015
		\xef\xbb\xbfTIME,Work_US\r\n0,2\r\n0.0015,1234.5\r\n
		time,work_us\r0,2\r0.0015,1234.5\r
		Time (ms);Work [\xc2\xb5s]\n0;2\n1,5;1234,5\n
		time in ms\twork/\xb5s\n0\t2\n1,5\t1.234,5\n
		time_us;work_us\n1.000;2\n2.500;1\xc2\xa0234,5\n
		time_us,work_us\n"1,000",2\n"2,500","1,234.5"\n
		"time_ms","work_us"\n"0"," 2 "\n"1,5","1234,5"\n
		time | work_ns\n 0 ms | 2 US\n 1500us | 1234500\n
		Time, and work, of "eth0\n\n,\ntime,work_us,,\n,,\n0,2,,\n\n0.0015,1234.5\n,,\n
		time;work\n0;2,0us\n0,0015;1.2345ms\n
		sep=;\ntime;work_us\n0;2\n0.0015;1234.5\n
		# time,work\n0.0e+00,2.0E-06\n# a comment\n1.5e-03,1.2345e-03\n
		time,work_us\n1800000000.123456789,2\n1800000000.124956789,1234.5\n
		time_ns,work_us\n1800000000123456789,2\n1800000000124956789,1234.5\n
		time,work_us\n0.29999999999999998889776975,2.0000001\n0.30150000000000004,1234.5\n
	END
	gives '0 - - -,1000000 - - -' 'time\n1,234\n1,2350\n'
	gives '0 - - -,1000000 - - -' 'time\n1.234\n1.235\n'
}

columns() {
	gives '0 1 0 0,0 0 5000000 1,1000 3 0 0' 'time,work,sleep,key\n0,1ns,,tx\n0,,5ms,9\n1us,3ns,0,tx\n'
	gives '0 - - -,1 - - -' 'seq,time_ns,note\n1,0,"two\nlines, ""quoted"""\n2,1,\n' \
		"ignoring 'seq', 'note'"
	gives '0 2 - -,0 3 - -,4 1 - -' 'time_ns,work_ns\n9,1\n5,2\n5,3\n' 'not in time order'
}

bad_tables() {
	local pattern text

	while read -r pattern text; do
		rejects_text "$pattern" "$text"
	done <<-'END'
		no.header
		no.header 0.1\n0.2\n
		no.rows time\n\n
		line.1:.*'tiem':.did.you.mean.time tiem,work\n0,0\n
		line.2:.*'wrok_us':.did.you.mean.work title\ntime,wrok_us\n0,1\n
		line.1:.*'work_cycles'.*unit time,work_cycles\n0,1\n
		line.1:.*'keys' time,keys\n0,1\n
		line.1:.two.columns.*time time,Time_us\n0,1\n
		line.4:.time.'soon':.not.a.number time\r\n0\r\n\r\nsoon\r\n
		line.4:.time.'x' time,note\n0,"a\nb"\nx,c\n
		line.2:.time.'':.empty time,work\n,1us\n
		line.2:.time.'.x1b.2J' time\n\033[2J\n
		line.2:.*negative time\n-1\n
		line.2:.*time.of.day time\n12:00:01\n
		line.2:.*too.large time\n1800000000123\n
		line.2:.work.'5':.*100ms.*seconds time,work\n0,5\n
		line.2:.sleep.*1s time,sleep_ms\n0,1001\n
		line.2:.work.'5xs':.unknown.unit time,work\n0,5xs\n
		line.2:.key.*empty time,key\n0,\n
		line.3:.*ends.before.its.work time,work\n0,0\n1\n
		line.2:.3.fields.*comma time,work_us\n0,5,2\n
		line.2:.'1,234':.could time_us;work_us\n1,234;5\n
		line.2:.'1.234':.could time_us;work\n1.234;1.5ms\n
		line.3:.work.'1,234us':.could time;work\n0,5;0\n1;1,234us\n
		line.3:.*decimal.point,.as.line.2 time;work\n0.5;0\n0,7;0\n
		line.2:.*never.closed time,note\n0,"a\n1,b\n
		line.2:.*out.of.place time,note\n0,"a\n1,"b"\n
		line.2:.*255.bytes time,key\n0,%0300d\n
		more.than.a.year time\n0\n40000000\n
	END
	rejects_text 'takes no --irq' 'time\n0\n' 21
}

other_files() {
	rejects 'cannot read.*No such file' "$tmp/absent"
	rejects 'cannot read.*directory' "$tmp"
	rejects 'not text' /dev/zero
	rejects_text 'trace-cmd report' '\x17\x08Dtracing7\0'
	rejects_text 'perf script' 'PERFILE2h\0'
	rejects_text 'iconv' '\xff\xfet\0'
}

# trace_gives FILE TIMES: those of the edu device, chosen by number and by name.
trace_gives() {
	local irq

	for irq in 21 halfsync_edu; do
		"$dump" "$traces/$1.txt" "$irq" >"$tmp/events"
		expect "$(cut -d' ' -f1 "$tmp/events" | paste -sd' ')" = "$2"
	done
	# A task called "Web Content 2:" took some of these.
	expect "$("$dump" "$traces/$1.txt" 26 | wc -l)" -eq 6
	expect "$("$dump" "$traces/$1.txt" 27 | wc -l)" -eq 6
}

traces() {
	local file

	for file in ftrace ftrace-no-flags ftrace-latency; do
		trace_gives "$file" '0 197000 224000 237000 248000 259000'
	done
	trace_gives trace-cmd '0 166000 183000 190000 196000 204000'
	trace_gives trace-cmd-ns '0 166460 182774 189804 196254 204597'
	trace_gives perf '0 189000 216000 241000 287000 325000'
	trace_gives perf-ns '0 189364 216425 241472 286810 325288'
}

choosing() {
	rejects '^ +21 +6  halfsync_edu$' "$traces/perf.txt"
	rejects "no interrupt 'halfsync'" "$traces/perf.txt" halfsync
	expect "$(grep -cE '^ +2[167] +6 ' "$tmp/stderr")" -eq 3
	expect "$("$dump" "$traces/ftrace.txt" halfsync-p1 2>"$tmp/stderr" | wc -l)" -eq 12
	grep 'several handlers' "$tmp/stderr"
	refuses grep edu "$tmp/stderr"
	sed 's/halfsync_edu/PCIe PME/; s/$/\r/' "$traces/perf.txt" >"$tmp/file"
	expect "$("$dump" "$tmp/file" 'PCIe PME' | wc -l)" -eq 6
}

bad_traces() {
	rejects 'line 3: the tracer lost.*504/3000' "$traces/ftrace-lost.txt" 26
	rejects 'line 1: the tracer lost.*1248' "$traces/pipe-lost.txt" 26
	rejects 'line 2: the tracer lost.*508' "$traces/trace-cmd-lost.txt" 26
	rejects 'line 1: the tracer lost.*225' "$traces/perf-lost.txt" 26
	rejects 'line 13: .*not a time' "$traces/ftrace-counter.txt" 26
	rejects 'line 2: .*not a time' "$traces/trace-cmd-tsc.txt" 26
	rejects_text 'without interrupts' '# tracer: nop\n#\n' 26
	rejects_text 'line 1: no time stamp' 'irq:irq_handler_entry: irq=26 name=a\n' 26
	rejects_text 'line 1: .*not followed by' ' sh-1 [000] 1.5: irq_handler_entry: ir' 26
}

# Damages the files at random, and wants events or a refusal from each.
damaged() {
	local status

	printf 'Title\ntime;"work (us)";key\n1.000,5;2e1;"a"\n1 001,5;3 ms;b\n' >"$tmp/table"
	for ((round = 0; round < 150; round++)); do
		set -- "$tmp/table"
		((round % 3)) || set -- "$traces/perf.txt" 21
		awk -v seed=$((HALFSYNC_SEED * 1000 + round)) 'BEGIN { srand(seed) } rand() < 0.5 {
			at = int(rand() * length())
			$0 = substr($0, 1, at) substr("\",;.: e9#\r", 1 + rand() * 10, 1) \
			     substr($0, at + 1 + rand() * 4)
		} 1' "$1" >"$tmp/file"
		status=0
		"$dump" "$tmp/file" "${@:2}" >/dev/null 2>"$tmp/stderr" || status=$?
		((status == 0 || status == 2)) || fail "status $status: $(cat "$tmp/file" "$tmp/stderr")"
	done
}

large() {
	awk 'BEGIN { print "time_us,work_ns,key"; for (i = 0; i < 1e6; i++) print i "," i % 7 "," i % 10 }' |
		"$dump" - >"$tmp/events"
	expect "$(sed -n '$=;$p' "$tmp/events" | paste -sd' ')" = '1000000 999999000 0 - 9'
}

check "the readers build with sanitizers" builds
check "a CSV reads the same however it was saved" spreadsheets
check "empty cells, keys, extra columns and rows out of order" columns
check "a bad CSV is refused with its line and cause" bad_tables
check "a file that is not text gets the command that converts it" other_files
check "ftrace, trace-cmd and perf give their interrupts' times" traces
check "a trace lists its interrupts until one is chosen" choosing
check "a trace with gaps or without times is refused" bad_traces
check "a damaged file does no harm" damaged
check "a million rows arrive" large
finish
