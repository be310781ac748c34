// SPDX-License-Identifier: GPL-2.0
/*
 * What guest-init needs and busybox cannot do.
 *
 *   guest-io session COMMAND... <PORT   run it with the port as its controlling terminal
 *   guest-io drain <PORT                wait until the last byte has left the port
 *   guest-io copy RESOURCE              copy input to PCI memory, which has no write()
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

/* A shell starts its background jobs with these signals ignored, and cannot undo that. */
static void session(char **command)
{
	signal(SIGINT, SIG_DFL);
	signal(SIGQUIT, SIG_DFL);
	if (setsid() < 0 || ioctl(STDIN_FILENO, TIOCSCTTY, 0))
		err(1, "session");
	execvp(command[0], command);
	err(1, "%s", command[0]);
}

/* tcdrain() gives up on the UART's own FIFO, which stays full while the host is not reading. */
static void drain(void)
{
	int line_status;

	do {
		if (tcdrain(STDIN_FILENO) || ioctl(STDIN_FILENO, TIOCSERGETLSR, &line_status))
			err(1, "drain");
	} while (!(line_status & TIOCSER_TEMT));
}

static void copy(const char *path)
{
	int fd = open(path, O_RDWR);
	static char block[1 << 16];
	struct stat resource;
	off_t used = 0;
	ssize_t length;
	char *memory;

	if (fd < 0 || fstat(fd, &resource))
		err(1, "%s", path);
	memory = mmap(NULL, resource.st_size, PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		err(1, "%s", path);
	while ((length = read(STDIN_FILENO, block, sizeof(block))) > 0) {
		if (length > resource.st_size - used)
			errx(1, "the input is over %lld bytes", (long long)resource.st_size);
		memcpy(memory + used, block, length);
		used += length;
	}
	if (length < 0)
		err(1, "read");
}

int main(int argc, char **argv)
{
	if (argc > 2 && !strcmp(argv[1], "session"))
		session(argv + 2);
	else if (argc == 2 && !strcmp(argv[1], "drain"))
		drain();
	else if (argc == 3 && !strcmp(argv[1], "copy"))
		copy(argv[2]);
	else
		errx(2, "usage: guest-io session|drain|copy ...");
	return 0;
}
