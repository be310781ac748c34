// SPDX-License-Identifier: GPL-2.0
#include "advice.h"
#include "system/machine.h"

static const char signing[] =
	"  If insmod says \"Key was rejected by service\", Secure Boot wants a signature:\n"
	"  install the DKMS package, enrol its key (mokutil --import /var/lib/dkms/mok.pub)\n"
	"  and reboot.\n";
static const char lockdown[] =
	"  Kernel lockdown admits only signed modules, and refuses others with \"Operation\n"
	"  not permitted\". Sign the module, or boot without Secure Boot and lockdown=.\n";
static const char guest[] = "  'make demo' runs it in a QEMU guest, and needs no privileges.\n";

bool module_is_loaded(void)
{
	return !access("/sys/module/halfsync", F_OK) || !access(DEVICE_PATH, F_OK);
}

static bool locked_down(void)
{
	const char *modes = machine_file("/sys/kernel/security/lockdown");

	return *modes && !strstr(modes, "[none]");
}

/* Copies the release that LOCAL_MODULE was built for out of its vermagic string. */
static bool built_for(char release[65])
{
	FILE *file = fopen(LOCAL_MODULE, "re");
	char *string = NULL;
	bool found = false;
	size_t size = 0;

	if (!file)
		return false;
	while (!found && getdelim(&string, &size, '\0', file) > 0)
		found = sscanf(string, "vermagic=%64s", release) == 1;
	free(string);
	fclose(file);
	return found;
}

static void advise_rebuild(void)
{
	char release[65];

	if (built_for(release) && strcmp(release, machine_kernel()))
		fprintf(stderr, "  " LOCAL_MODULE " was built for %s, but this kernel is %s.\n",
			release, machine_kernel());
	fprintf(stderr,
		"  \"Invalid module format\" means a build for another kernel: install the headers\n"
		"  of %s, then run 'make' or 'dkms autoinstall'.\n", machine_kernel());
}

void explain_open_failure(int error)
{
	if (error == EACCES || error == EPERM)
		die("no permission to open " DEVICE_PATH ": run as root, for example with sudo");
	if (error != ENOENT && error != ENODEV && error != ENXIO)
		die("cannot open " DEVICE_PATH ": %s", strerror(error));
	if (error == ENOENT && module_is_loaded())
		die("the module is loaded, but " DEVICE_PATH " is missing: mount devtmpfs on /dev, or pass the device to this container");

	complain("the module is not loaded, so there is no " DEVICE_PATH);
	fputs("  As root, run 'insmod halfsync.ko', or 'modprobe halfsync' if it is installed.\n",
	      stderr);
	advise_rebuild();
	fprintf(stderr, "%s%s%s", signing, locked_down() ? lockdown : "", guest);
	exit(EXIT_FAILURE);
}

void explain_load_failure(int error)
{
	complain("cannot load " LOCAL_MODULE ": %s", strerror(error));
	if (error == EKEYREJECTED || error == ENOKEY)
		fputs(signing, stderr);
	else if (error == ENOEXEC || error == EINVAL || error == ENOENT)
		advise_rebuild();
	else if (error == EPERM && geteuid())
		fputs("  Only root can load a module: use sudo.\n", stderr);
	else if (error == EPERM && locked_down())
		fputs(lockdown, stderr);
	else if (error == EPERM)
		fputs("  This container, or the sysctl kernel.modules_disabled, forbids modules.\n",
		      stderr);
	fputs(guest, stderr);
	exit(EXIT_FAILURE);
}
