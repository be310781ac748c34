# SPDX-License-Identifier: GPL-2.0
# Counts the cases in the output of run_kselftest.sh, which exits 0 whatever
# happens. Prints each failure after what led up to it, and writes "passed failed
# skipped" to the file "totals". "status" is the exit status of the guest.

function failure(what) {
	printf "%sFAILED: %s\n", context, what
	context = ""
	failed++
}

/^1\.\.[0-9]+/ { programs_planned = substr($1, 4) + 0; next }

/^# selftests: / {
	program = $4
	planned = cases = 0
	failed_before = failed
	context = ""
	next
}

/^# 1\.\.[0-9]+/ { planned = substr($2, 4) + 0; next }

/^# (not )?ok [0-9]/ {
	cases++
	if ($2 == "not") {
		failure(program ": " substr($0, 3))
	} else if (toupper($0) ~ /# (SKIP|XFAIL|TODO)/) {
		print "skipped: " program ": " substr($0, 3)
		skipped++
	} else {
		passed++
	}
	context = ""
	next
}

/^(not )?ok [0-9]+ selftests: / {
	programs++
	if ($0 ~ /# SKIP/ && !cases) {
		print "skipped: " program
		skipped++
	} else if (!planned || planned != cases) {
		failure(program ": " cases " results for a plan of " planned)
	} else if ($1 == "not" && failed == failed_before) {
		failure($0)
	}
	context = ""
	next
}

{ context = context "    " $0 "\n" }

END {
	if (status)
		failure("exit status " status " during or after " (program ? program : "the start"))
	else if (!programs || programs != programs_planned)
		failure(programs + 0 " programs ended, of " programs_planned + 0)
	print passed + 0, failed + 0, skipped + 0 >totals
}
