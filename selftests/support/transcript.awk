# SPDX-License-Identifier: GPL-2.0
# awk -f transcript.awk SHOWN PRINTED: were the lines that the manual shows printed, in order?
#
# A figure may be off by a quarter, or a bare number by 3. In a timeline only the order of
# the symbols counts, less those that a microsecond more or less would hide.

# Returns the line without its figures, which it leaves in the array.
function skeleton(line, figures,    count, result, unit) {
	if (match(line, /\|/) && line !~ /^time/)
		line = substr(line, 1, RSTART) symbols(substr(line, RSTART + 1))
	gsub(/[ \t\r]+/, "", line)
	while (match(line, /[0-9]+(\.[0-9]+)?(ns|us|ms|k|M)?/)) {
		unit = substr(line, RSTART, RLENGTH)
		figures[++count] = unit * (unit ~ /(us|k)$/ ? 1e3 : unit ~ /(ms|M)$/ ? 1e6 : 1)
		result = result substr(line, 1, RSTART - 1) "#"
		line = substr(line, RSTART + RLENGTH)
	}
	return result line
}

# With digits as letters, so that they are not taken for figures.
function symbols(row,    i, c, last, result) {
	for (i = 1; i <= length(row); i++) {
		c = substr(row, i, 1)
		if (c != last && c !~ /[-. ]/)
			result = result (c ~ /[0-9]/ ? substr("ABCDEFGHIJ", c + 1, 1) : c)
		last = c ~ /[-. ]/ ? last : c
	}
	return result
}

function matches(shown, printed,    a, b, i) {
	# So that a column's figures stay apart.
	gsub(/ +/, "&;", shown)
	gsub(/ +/, "&;", printed)
	sub(/^ +;/, "", shown)
	sub(/^ +;/, "", printed)
	if (shown ~ /\|/) {
		gsub(/;/, "", shown)
		gsub(/;/, "", printed)
	}
	if (skeleton(shown, a) != skeleton(printed, b))
		return 0
	for (i in a)
		if ((a[i] - b[i]) ^ 2 > (3 + a[i] / 4) ^ 2)
			return 0
	return 1
}

FILENAME == ARGV[1] {
	if (NF && $0 != "...")
		wanted[++total] = $0
	next
}

{ sub(/[ \r]+$/, "") }
found < total && matches(wanted[found + 1], $0) { found++ }

END {
	if (found < total)
		print "not printed: " wanted[found + 1]
	exit found < total
}
