# Holds each folder to the headers of the layers below it; see docs/architecture.md.
BEGIN {
	count = split("base model read,config policy core prov,lib,common", layers)
	for (i = 1; i <= count; i++) {
		split(layers[i], names, ",")
		for (name in names)
			level[names[name]] = i
	}
}

function level_of(folder) {
	# Any other is a command's.
	return folder in level ? level[folder] : count + 1
}

function refuse(why) {
	printf "%s:%d: %s\n", FILENAME, FNR, why
	failed = 1
}

/^#include ".*\// {
	split(FILENAME, path, "/")
	own = path[1] == "prov" ? "prov" : path[2]
	split($2, included, /["\/]/)
	folder = included[2]
	header = included[3]

	if (folder == own)
		next
	if (level_of(folder) >= level_of(own))
		refuse(own " may not include " folder)
	else if (folder == "policy" && header != "plan.h")
		refuse("include policy/plan.h")
	else if (folder == "core" && header != "core.h")
		refuse("include core/core.h")
}

END { exit failed }
