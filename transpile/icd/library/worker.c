// Starts the resident compiler when it is first needed, and exchanges messages with it.
//
// It is not our child, for the application may wait for all of its own: the process that we start
// forks and ends. It ends when its socket is closed, or when it has been idle for a while.

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler.h"

enum { ENDING_MILLISECONDS = 2000 };

static const char script[] = "import os\n"
                             "os.fork() and os._exit(0)\n"
                             "os.closerange(3, os.sysconf('SC_OPEN_MAX'))\n"
                             "from cl2cuda.toolchain.worker import main\n"
                             "main()";
static pthread_mutex_t talking = PTHREAD_MUTEX_INITIALIZER;
static int connection = -1;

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

static int start_worker(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return errno;
    for (int k = 0; k < 2;
         k++) {  // a standard stream that the application has closed is not for us
        int low = ends[k];
        ends[k] = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(low);
    }
    sigset_t none, all;
    sigemptyset(&none), sigfillset(&all);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions), posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    if (fcntl(STDERR_FILENO, F_GETFD) != 0)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_setsigmask(&attributes, &none),
        posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
    char *arguments[] = {(char *)settings.python, "-P", "-c", (char *)script, NULL},
         **environment = worker_environment();
    pid_t child;
    int error = environment
        ? posix_spawn(&child, settings.python, &actions, &attributes, arguments, environment)
        : ENOMEM;
    posix_spawn_file_actions_destroy(&actions), posix_spawnattr_destroy(&attributes);
    free(environment);
    close(ends[1]);
    while (!error && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    if (error)
        close(ends[0]);
    else
        connection = ends[0];
    return error;
}

static bool transfer(void *data, size_t size, bool sends)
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

static void hang_up(void)
{
    if (connection >= 0)
        close(connection);
    connection = -1;
}

// Returns 0, an `errno`, or -1 if the worker ended with the request in its hands.
static int exchange(const cl2cuda_writer *request, bytes *reply)
{
    int error = connection < 0 ? start_worker() : 0;
    size_t size = request->size;
    if (error)
        return error;
    if (transfer(&size, sizeof size, true) && transfer(request->data, size, true)
        && transfer(&reply->size, sizeof size, false) && (reply->data = malloc(reply->size))
        && transfer(reply->data, reply->size, false))
        return 0;
    error = errno ? errno : -1;
    free(reply->data), reply->data = NULL;
    hang_up();
    return error;
}

outcome ask_compiler(cl2cuda_writer *request, bytes *reply, cl2cuda_reader *fields)
{
    *reply = (bytes){NULL, 0};
    pthread_mutex_lock(&talking);
    bool was_running = connection >= 0;
    int error = request->failed ? ENOMEM : exchange(request, reply);
    if (was_running
        && (error == EPIPE || error == ECONNRESET))  // it had ended, and never read this
        error = exchange(request, reply);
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

// It is seen out, so that no process outlasts the application. One that is busy ends by itself.
__attribute__((destructor)) void stop_compiler(void)
{
    if (pthread_mutex_trylock(&talking))
        return;
    if (connection >= 0 && !shutdown(connection, SHUT_WR))
        poll(&(struct pollfd){connection, POLLIN, 0}, 1, ENDING_MILLISECONDS);
    hang_up();
    pthread_mutex_unlock(&talking);
}

void forget_compiler(void)
{
    talking = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    hang_up();
}
