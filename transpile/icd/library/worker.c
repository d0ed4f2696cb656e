// Starts resident compilers when they are first needed, and exchanges messages with them: one for
// what the application waits for, and one for each thread of jobs.c.
//
// None is our child, for the application may wait for all of its own: the process that we start
// forks and ends. It ends when its socket is closed, or when it has been idle for a while.
// Only one that is given a file of overdue requests outlasts the application.

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler.h"

enum { ENDING_MILLISECONDS = 2000, BACKGROUND_ENDING_MILLISECONDS = 50 };

static const char script[] = "import os, sys\n"
                             "os.fork() and os._exit(0)\n"
                             "os.closerange(3, os.sysconf('SC_OPEN_MAX'))\n"
                             "from cl2cuda.toolchain.worker import main\n"
                             "main(*map(int, sys.argv[1:]))";
static pthread_mutex_t talking = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int foreground, background[CL2CUDA_RIVALS];  // sockets; 0 for none
static _Atomic bool ending;
static _Atomic int overdue;  // a file of requests; 0 for none
static size_t overdue_count;

// The application's environment, less what it preloads, and with our settings for Python in place
// of its own.
static char **worker_environment(void)
{
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **copy = calloc(count + MOST_VARIABLES + 1, sizeof *copy);
    for (size_t k = 0; copy && k < count; k++)
        if (!starts(environ[k], "LD_PRELOAD=") && !starts(environ[k], "PYTHON"))
            copy[kept++] = environ[k];
    for (size_t k = 0; copy && k < settings.variable_count; k++)
        copy[kept++] = (char *)settings.variables[k];
    return copy;
}

// A standard stream that the application has closed is not for us.
static int raised(int descriptor)
{
    int high = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return high;
}

// With a `target`, it is for the background. One that `lingers` holds no stream of ours.
static int spawn(pid_t *child, int requests, const char *target, bool lingers)
{
    sigset_t none, all;
    sigemptyset(&none), sigfillset(&all);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions), posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_adddup2(&actions, requests, STDIN_FILENO);
    if (lingers)
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    else
        posix_spawn_file_actions_adddup2(&actions, requests, STDOUT_FILENO);
    if (lingers || fcntl(STDERR_FILENO, F_GETFD) != 0)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_setsigmask(&attributes, &none),
        posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
    char *arguments[] = {(char *)settings.python, "-P", "-c", (char *)script, (char *)target, NULL},
         **environment = worker_environment();
    int error = environment
        ? posix_spawn(child, settings.python, &actions, &attributes, arguments, environment)
        : ENOMEM;
    posix_spawn_file_actions_destroy(&actions), posix_spawnattr_destroy(&attributes);
    free(environment);
    return error;
}

static int start_worker(_Atomic int *connection, const char *target)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return errno;
    ends[0] = raised(ends[0]), ends[1] = raised(ends[1]);
    pid_t child = 0;
    int error = spawn(&child, ends[1], target, false);
    close(ends[1]);
    while (!error && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    if (error)
        close(ends[0]);
    else
        *connection = ends[0];
    return error;
}

static bool transfer(int connection, void *data, size_t size, bool sends)
{
    for (char *next = data; size;) {
        ssize_t moved =
            sends ? send(connection, next, size, MSG_NOSIGNAL) : recv(connection, next, size, 0);
        if (!moved)
            errno = 0;
        if (moved <= 0 && errno != EINTR)
            return false;
        if (moved > 0)
            next += moved, size -= (size_t)moved;
    }
    return true;
}

static void hang_up(_Atomic int *connection)
{
    int socket = atomic_exchange(connection, 0);
    if (socket)
        close(socket);
}

// Returns 0, an `errno`, or -1 if the worker ended with the request in its hands.
static int exchange(
    _Atomic int *connection, const char *target, const cl2cuda_writer *request, bytes *reply)
{
    bool was_running = *connection;
    int error = request->failed ? ENOMEM : was_running ? 0 : start_worker(connection, target);
    size_t size = request->size;
    if (error)
        return error;
    int to = *connection;
    if (transfer(to, &size, sizeof size, true) && transfer(to, request->data, size, true)
        && transfer(to, &reply->size, sizeof size, false) && (reply->data = malloc(reply->size))
        && transfer(to, reply->data, reply->size, false))
        return 0;
    error = errno ? errno : -1;
    free(reply->data), reply->data = NULL;
    while (target && ending)  // the process is about to end, and still needs the socket
        pause();
    hang_up(connection);
    bool unread = was_running && (error == EPIPE || error == ECONNRESET);  // it had ended before
    return unread ? exchange(connection, target, request, reply) : error;
}

void start_background_worker(size_t place, int architecture)
{
    char target[16];
    snprintf(target, sizeof target, "%d", architecture);
    if (!background[place] && !ending)
        start_worker(&background[place], target);
}

bytes ask_in_background(size_t place, int architecture, const cl2cuda_writer *request)
{
    char target[16];
    snprintf(target, sizeof target, "%d", architecture);
    bytes reply = {NULL, 0};
    if (ending || exchange(&background[place], target, request, &reply))
        return (bytes){NULL, 0};
    cl2cuda_reader fields = cl2cuda_open(reply.data, reply.size);
    bool done = cl2cuda_read_word(&fields) == DONE;
    cl2cuda_read_string(&fields);
    keep_first(&reply, cl2cuda_read_string(&fields));
    if (!done || fields.failed || ending)
        free(reply.data), reply.data = NULL;
    return reply;
}

void stop_background_worker(size_t place) { hang_up(&background[place]); }

static void write_overdue(const cl2cuda_writer *request)
{
    if (request->failed || write(overdue, &request->size, sizeof request->size) <= 0
        || write(overdue, request->data, request->size) != (ssize_t)request->size)
        hang_up(&overdue);
}

void add_overdue(const cl2cuda_writer *request)
{
    int file = overdue_count++ ? -1 : raised(memfd_create("cl2cuda", MFD_CLOEXEC));
    if (file > 0) {
        cl2cuda_writer first = cl2cuda_start();
        write_text(&first, "linger");
        overdue = file;
        write_overdue(&first);
        free(first.data);
    }
    if (overdue)
        write_overdue(request);
}

void remove_overdue(void)
{
    if (overdue_count && !--overdue_count)
        hang_up(&overdue);
}

outcome ask_compiler(cl2cuda_writer *request, bytes *reply, cl2cuda_reader *fields)
{
    *reply = (bytes){NULL, 0};
    pthread_mutex_lock(&talking);
    int error = exchange(&foreground, NULL, request, reply);
    pthread_mutex_unlock(&talking);
    free(request->data);

    *fields = cl2cuda_open(reply->data ? reply->data : "", reply->data ? reply->size : 0);
    outcome status = (outcome)cl2cuda_read_word(fields);
    const char *text = cl2cuda_read_string(fields).data;
    if (!fields->failed && status == DONE)
        return DONE;
    if (error < 0 || error == EPIPE || error == ECONNRESET)
        fail(0, "the compiler's process ended unexpectedly; it may have run out of memory");
    else if (error)
        fail(0, "cannot run the compiler, %s: %s", settings.python, strerror(error));
    else if (fields->failed)
        fail(0, "the compiler is of another release; run 'cl2cuda platform' again");
    text = fields->failed ? last_failure : text;
    char *copy = strdup(text);
    free(reply->data);
    *reply = (bytes){copy, copy ? strlen(copy) : 0};
    return fields->failed ? FAILED : status;
}

static void see_out(int socket, int milliseconds)
{
    if (socket && !shutdown(socket, SHUT_WR))
        poll(&(struct pollfd){socket, 0, 0}, 1, milliseconds);
}

// One that is busy ends by itself.
void stop_compiler(void)
{
    if (pthread_mutex_trylock(&talking))
        return;
    see_out(foreground, ENDING_MILLISECONDS);
    hang_up(&foreground);
    pthread_mutex_unlock(&talking);
}

__attribute__((destructor)) static void stop_all(void)
{
    ending = true;
    for (size_t k = 0; k < COUNT(background); k++)
        see_out(background[k], 0);
    stop_compiler();
    for (size_t k = 0; k < COUNT(background); k++)
        see_out(background[k], BACKGROUND_ENDING_MILLISECONDS);
    int requests = atomic_exchange(&overdue, 0);
    if (requests && !lseek(requests, 0, SEEK_SET))
        spawn(&(pid_t){0}, requests, "0", true);
}

void forget_compiler(void)
{
    talking = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    hang_up(&foreground);
    hang_up(&overdue), overdue_count = 0;
    for (size_t k = 0; k < COUNT(background); k++)
        hang_up(&background[k]);
    forget_jobs();
}
