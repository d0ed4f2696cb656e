// Offers the application's programs and launches to icd/recorder.py, which has the messages, and
// decides what to keep. Each exchange has a connection of its own, so threads and forks share none.

#include "capture.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { CHUNK = 16 << 20 };  // of a GPU's memory that the host holds at once

// One kernel of one program, in a file that all processes map. So no crash loses a count.
typedef struct tally {
    _Atomic cl_ulong launches, nanoseconds;
    _Atomic cl_ulong next_offer;  // the recorder wants to hear of no launch before this one
} tally;

static struct sockaddr_un address = {AF_UNIX, ""};
static tally *tallies;

void start_capture(void)
{
    const char *folder = getenv("CL2CUDA_RECORDER");
    char path[PATH_MAX];
    if (!folder)
        return;
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder);
    snprintf(path, sizeof path, "%s/tallies", folder);
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return;
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    tallies = mapped == MAP_FAILED ? NULL : mapped;
    close(file);
}

size_t told_limit(size_t own, size_t portable)
{
    const char *ported = getenv("CL2CUDA_USE");
    return tallies || (ported && *ported) ? cl2cuda_min(own, portable) : own;
}

static bool send_all(int connection, const void *data, size_t size)
{
    for (const char *next = data; size;) {
        ssize_t sent = send(connection, next, size, MSG_NOSIGNAL);
        if (sent > 0)
            next += sent, size -= (size_t)sent;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

// 0 once the recorder has hung up.
static size_t receive_word(int connection)
{
    size_t word = 0;
    while (recv(connection, &word, sizeof word, MSG_WAITALL) < 0 && errno == EINTR) {
    }
    return word;
}

// Sends and frees the message. Gives the connection, or -1.
static int offer(cl2cuda_writer *message)
{
    int connection = message->failed ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection >= 0
        && (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, sizeof address))
            || !send_all(connection, &message->size, sizeof message->size)
            || !send_all(connection, message->data, message->size)))
        close(connection), connection = -1;
    free(message->data);
    return connection;
}

static size_t ask(cl2cuda_writer *message)
{
    int connection = offer(message);
    if (connection < 0)
        return 0;
    size_t answer = receive_word(connection);
    close(connection);
    return answer;
}

void capture_build(build *own)
{
    if (!tallies)
        return;
    char folder[PATH_MAX];
    cl2cuda_writer message = cl2cuda_start();
    write_text(&message, "program");
    write_text(&message, getcwd(folder, sizeof folder));
    cl2cuda_write_word(&message, own->units.count);
    cl2cuda_put(&message, own->units.all.data, own->units.all.size);
    own->first_tally = ask(&message);
}

// The summary then comes before whatever follows the program.
__attribute__((destructor)) static void end_capture(void)
{
    if (!tallies)
        return;
    cl2cuda_writer message = cl2cuda_start();
    write_text(&message, "exit");
    cl2cuda_write_word(&message, (size_t)getpid());
    ask(&message);
}

bool is_captured(cl_event command)
{
    return tallies && command->run
        && (command->type == CL_COMMAND_NDRANGE_KERNEL || command->type == CL_COMMAND_TASK)
        && ((build *)command->kept)->first_tally;
}

static void write_argument(cl2cuda_writer *out, cl_event command, size_t position)
{
    const launch *job = command->data;
    const cl2cuda_parameter *parameter = &job->signature->kernel.parameters[position];
    const cl2cuda_argument *given = &job->arguments[position];
    cl2cuda_write_string(out, given->value, parameter->size);
    size_t start = 0, size = 0;
    if (parameter->kind == CL2CUDA_BUFFER || parameter->kind == CL2CUDA_IMAGE)
        start = cl2cuda_word(given), size = given->bytes;
    if (size == SIZE_MAX) {
        LOCKED;
        size = svm_around(command->base.context, &start);
    }
    cl2cuda_write_word(out, start), cl2cuda_write_word(out, size);
}

static bool send_memory(int connection, cl_device_id device, char *start, size_t size)
{
    if (!device->gpu)
        return send_all(connection, start, size);
    char *chunk = malloc(CHUNK);
    bool sent = chunk != NULL;
    for (size_t done = 0; sent && done < size; done += CHUNK) {
        size_t part = cl2cuda_min(CHUNK, size - done);
        sent = !copy_now(device, &(box){{chunk, 0, 0}, {start + done, 0, 0}, {part, 1, 1}})
            && send_all(connection, chunk, part);
    }
    free(chunk);
    return sent;
}

static void offer_launch(cl_event command, size_t tally_index, size_t number)
{
    const launch *job = command->data;
    cl2cuda_writer message = cl2cuda_start();
    write_text(&message, "launch");
    cl2cuda_write_word(&message, tally_index), cl2cuda_write_word(&message, number);
    const cl2cuda_extent *extent = &job->extent;
    cl2cuda_write_word(&message, extent->chosen), cl2cuda_write_word(&message, extent->dimensions);
    for (size_t d = 0; d < extent->dimensions; d++)
        cl2cuda_put(&message, (size_t[]){extent->size[d], extent->local[d], extent->offset[d]},
            3 * sizeof(size_t));
    for (size_t k = 0; k < job->signature->kernel.parameter_count; k++)
        write_argument(&message, command, k);
    int connection = offer(&message);
    if (connection < 0)
        return;
    for (size_t word; (word = receive_word(connection));) {
        char *start;
        memcpy(&start, &word, sizeof start);
        if (!send_memory(connection, command->queue->device, start, receive_word(connection)))
            break;
    }
    close(connection);
}

static cl_int run_timed(cl_event command, cl_ulong *lasted)
{
    cl_device_id device = command->queue->device;
    void *stream = command->queue->stream, *markers[2] = {NULL, NULL};
    cl_ulong started = nanoseconds();
    cl_int code = device->gpu ? place_marker(device, stream, true, &markers[0]) : CL_SUCCESS;
    code = code ? code : command->run(command);
    *lasted = nanoseconds() - started;
    if (!code && device->gpu && !(code = place_marker(device, stream, true, &markers[1]))
        && !(code = reach_marker(device, markers[1], true)))
        *lasted = between_markers(device, markers[0], markers[1]);
    for (size_t k = 0; k < COUNT(markers); k++)
        if (markers[k])
            free_marker(device, true, markers[k]);
    return code;
}

cl_int run_captured(cl_event command)
{
    const build *program = command->kept;
    const launch *job = command->data;
    cl_command_queue queue = command->queue;
    size_t index = program->first_tally + (size_t)(job->signature - program->outline.kernels);
    tally *own = &tallies[index];
    cl_ulong number = ++own->launches, lasted = 0;
    cl_int code = CL_SUCCESS;
    if (number >= own->next_offer
        && !(queue->stream && (code = finish_stream(queue->device, queue->stream))))
        offer_launch(command, index, number);
    code = code ? code : run_timed(command, &lasted);
    own->nanoseconds += lasted;
    return code;
}
