#include "descriptors.h"

#include <fcntl.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "fail.h"
#include "stream.h"

enum {
    DESCRIPTOR_COUNT = PROTOCOL_TERMINAL_STREAM
};

/* What becomes each of the program's descriptors; 0 for one that stays closed. */
static int prepared[DESCRIPTOR_COUNT];
static int terminal = -1;
static int input_file = -1;

static int copy_of(int fd) {
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, DESCRIPTOR_COUNT);

    need(copy >= 0, "copying a descriptor");
    return copy;
}

int descriptor_out_of_the_way(int fd) {
    int copy = copy_of(fd);

    close(fd);
    return copy;
}

/* The host's terminal echoes, edits and translates; this one only keeps lines apart. */
static void leave_editing_to_host(void) {
    struct termios modes;

    need(tcgetattr(terminal, &modes) == 0, "tcgetattr");
    modes.c_iflag = 0;
    modes.c_oflag = 0;
    modes.c_lflag &= ICANON;
    modes.c_cc[VERASE] = modes.c_cc[VKILL] = _POSIX_VDISABLE;
    need(tcsetattr(terminal, TCSANOW, &modes) == 0, "tcsetattr");
}

static void open_terminal(const struct message *message, uid_t user) {
    int master = -1;
    int slave = -1;

    need(openpty(&master, &slave, NULL, NULL, NULL) == 0, "openpty");
    terminal = descriptor_out_of_the_way(slave);
    need(ioctl(terminal, TCSETS, message->bytes) == 0 && ioctl(terminal, TIOCSCTTY, 0) == 0 &&
             fchown(terminal, user, (gid_t)-1) == 0,
         "setting up the terminal");
    if (message->number)
        leave_editing_to_host();
    master = descriptor_out_of_the_way(master);
    stream_open(PROTOCOL_TERMINAL_STREAM, master, copy_of(master));
}

static int open_pipe(int64_t number, bool for_input, uid_t user) {
    int ends[2];

    /* Only a pipe's owner can open it again as /dev/stdout. */
    need(pipe2(ends, O_CLOEXEC) == 0 && fchown(ends[0], user, (gid_t)-1) == 0, "pipe");
    stream_open(number, for_input ? -1 : ends[0], for_input ? ends[1] : -1);
    return descriptor_out_of_the_way(ends[for_input ? 0 : 1]);
}

static int open_file(const char *path, int flags) {
    int fd = open(path, flags | O_CLOEXEC);

    need(fd >= 0, path);
    return descriptor_out_of_the_way(fd);
}

void descriptors_receive(const struct message *message, uid_t user) {
    int64_t number = message->number;

    switch (message->kind) {
    case MESSAGE_TERMINAL:
        open_terminal(message, user);
        break;
    case MESSAGE_WINDOW:
        ioctl(terminal, TIOCSWINSZ, message->bytes);
        break;
    case MESSAGE_FD_INPUT:
    case MESSAGE_FD_OUTPUT:
        prepared[number] = open_pipe(number, message->kind == MESSAGE_FD_INPUT, user);
        break;
    case MESSAGE_FD_TERMINAL:
        prepared[number] = copy_of(terminal);
        break;
    case MESSAGE_FD_NULL:
        prepared[number] = open_file("/dev/null", O_RDWR);
        break;
    case MESSAGE_FD_STDOUT:
        prepared[number] = copy_of(prepared[STDOUT_FILENO]);
        break;
    case MESSAGE_INPUT_FILE:
        input_file = open_file(message->bytes, O_RDONLY);
        lseek(input_file, number, SEEK_SET);
        prepared[STDIN_FILENO] = copy_of(input_file);
        break;
    default:
        need(false, "an unknown message");
    }
}

void descriptors_install(void) {
    if (terminal >= 0)
        tcsetpgrp(terminal, getpid());
    close_range(0, ~0U, CLOSE_RANGE_CLOEXEC);
    for (int fd = 0; fd < DESCRIPTOR_COUNT; fd++)
        if (prepared[fd])
            dup2(prepared[fd], fd);
}

void descriptors_release(void) {
    for (int fd = 0; fd < DESCRIPTOR_COUNT; fd++)
        if (prepared[fd])
            close(prepared[fd]);
}

void descriptors_finish(void) {
    if (input_file >= 0)
        channel_send(MESSAGE_POSITION, lseek(input_file, 0, SEEK_CUR), NULL, 0);
}
