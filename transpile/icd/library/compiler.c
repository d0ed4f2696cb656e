// Finds an outline or a module under the name that toolchain/builder.py gives it, or asks for it.

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler.h"

// What the names in the cache start from. They are cached too, so that a warm run starts no Python.
typedef struct {
    char fingerprint[KEY], identity[256];
    bool confirmed;  // by the worker
} toolchain;

static toolchain toolchains[MOST_DEVICES];

static void name_toolchain(char key[KEY], cl_device_id device)
{
    struct stat package = {0};  // an upgrade replaces this file
    stat(settings.package_file, &package);
    cl2cuda_writer parts = start_key(settings.fingerprint);
    write_text(&parts, settings.python);
    cl2cuda_put(&parts, &package.st_mtim, sizeof package.st_mtim);
    cl2cuda_write_word(&parts, (size_t)device->architecture);
    if (!device->gpu) {
        write_text(&parts, getenv("CC"));
        processor_text(&parts);
    }
    finish_key(key, &parts);
}

static outcome get_toolchain(cl_device_id device, bool confirmed, toolchain *found, bytes *why)
{
    lock();
    *found = toolchains[device->index];
    unlock();
    if (found->confirmed || (found->fingerprint[0] && !confirmed))
        return DONE;
    char key[KEY];
    name_toolchain(key, device);
    bytes message = confirmed ? (bytes){NULL, 0} : fetch(key);
    cl2cuda_reader in = cl2cuda_open(message.data ? message.data : "", message.size);
    if ((found->confirmed = in.failed)) {
        cl2cuda_writer request = cl2cuda_start();
        write_text(&request, "compiler");
        cl2cuda_write_word(&request, (size_t)device->architecture);
        write_text(&request, key);
        free(message.data);
        outcome result = ask_compiler(&request, &message, &in);
        if (result != DONE) {
            *why = message;
            return result;
        }
    }
    snprintf(found->fingerprint, sizeof found->fingerprint, "%s", cl2cuda_read_string(&in).data);
    snprintf(found->identity, sizeof found->identity, "%s", cl2cuda_read_string(&in).data);
    free(message.data);
    LOCKED;
    toolchains[device->index] = *found;
    return DONE;
}

bool has_compiler(cl_device_id device)
{
    toolchain unused;
    bytes why = {NULL, 0};
    bool found = get_toolchain(device, false, &unused, &why) == DONE;
    if (why.data)
        fail(0, "%s", why.data);
    free(why.data);
    return found;
}

static cl2cuda_writer start_request(const char *name, const units *program)
{
    char folder[PATH_MAX];
    cl2cuda_writer request = cl2cuda_start();
    write_text(&request, name);
    write_text(&request, getcwd(folder, sizeof folder));
    cl2cuda_write_word(&request, program->count);
    cl2cuda_put(&request, program->all.data, program->all.size);
    return request;
}

// Writes a file of the outline, if it is still what it was. `given` reads the unit's own files.
static bool add_file(cl2cuda_writer *out, cl2cuda_reader given, const cl2cuda_file *file)
{
    cl2cuda_string data = {NULL, 0};
    bool listed = false;
    for (size_t left = cl2cuda_read_count(&given); left > 0 && !listed; left--) {
        cl2cuda_string path = cl2cuda_read_string(&given);
        listed = path.size == file->path.size && !strcmp(path.data, file->path.data);
        bool exists = cl2cuda_read_word(&given);
        data = cl2cuda_read_string(&given);
        data.data = exists ? data.data : NULL;
    }
    bytes on_disk = listed ? (bytes){NULL, 0} : read_file(file->path.data);
    if (!listed)
        data = (cl2cuda_string){on_disk.data, on_disk.size};
    unsigned char digest[DIGEST];
    sha256(digest, data.data, data.size);
    bool same = data.data
        ? file->digest.size == DIGEST && !memcmp(digest, file->digest.data, DIGEST)
        : !file->digest.size;
    write_text(out, file->path.data);
    cl2cuda_write_word(out, data.data != NULL);
    cl2cuda_write_string(out, data.data, data.size);
    free(on_disk.data);
    return same;
}

// Reads a unit up to its list of files, which are all that follow.
static cl2cuda_reader open_unit(const units *program, cl2cuda_writer *key)
{
    cl2cuda_reader in = {program->all.data, program->all.data + program->all.size, 0};
    for (int k = 0; k < 3; k++) {
        cl2cuda_string part = cl2cuda_read_string(&in);
        if (key)
            cl2cuda_write_string(key, part.data, part.size);
    }
    return in;
}

// The unit with another list of files.
static bool replace_files(units *program, const void *files, size_t size)
{
    cl2cuda_writer out = {NULL, 0, 0, 0};
    cl2cuda_put(
        &out, program->all.data, (size_t)(open_unit(program, NULL).next - program->all.data));
    cl2cuda_put(&out, files, size);
    free(out.failed ? out.data : program->all.data);
    if (!out.failed)
        program->all = (bytes){out.data, out.size};
    return !out.failed;
}

static bool cached_outline(const toolchain *tools, units *program, bool partial, bytes *message)
{
    char key[KEY];
    cl2cuda_writer parts = start_key(tools->fingerprint), files = {NULL, 0, 0, 0};
    write_text(&parts, program->count == 1 ? "tt" : "link");
    if (program->count == 1)
        open_unit(program, &parts);
    else
        cl2cuda_write_string(&parts, program->all.data, program->all.size);
    finish_key(key, &parts);
    *message = fetch(key);
    cl2cuda_outline outline;
    if (!message->data || !cl2cuda_read_outline(&outline, message->data, message->size))
        return false;
    bool same = partial || outline.flags & CL2CUDA_COMPLETE;
    cl2cuda_write_word(&files, outline.file_count);
    for (size_t k = 0; same && k < outline.file_count; k++)
        same = add_file(&files, open_unit(program, NULL), &outline.files[k]);
    same = same && !files.failed
        && (program->count > 1 || replace_files(program, files.data, files.size));
    free(files.data);
    cl2cuda_free_outline(&outline);
    return same;
}

outcome get_outline(cl_device_id device, units *program, bool partial, bytes *message)
{
    toolchain tools;
    outcome result = get_toolchain(device, false, &tools, message);
    bool edited = getenv("CL2CUDA_USE");  // then only the worker knows what the program is now
    if (result != DONE || (!edited && cached_outline(&tools, program, partial, message)))
        return result;
    free(message->data), message->data = NULL;
    if ((result = get_toolchain(device, true, &tools, message)) != DONE)
        return result;
    cl2cuda_reader fields;
    cl2cuda_writer request = start_request("check", program);
    cl2cuda_write_word(&request, partial);
    if ((result = ask_compiler(&request, message, &fields)) != DONE)
        return result;
    cl2cuda_string outline = cl2cuda_read_string(&fields);
    if (program->count == 1
        && !replace_files(program, fields.next, (size_t)(fields.end - fields.next)))
        outline.size = 0;  // no reader takes it
    keep_first(message, outline);
    return DONE;
}

void name_module(char key[KEY], const wish *wanted)
{
    const toolchain *tools = &toolchains[wanted->device->index];
    cl2cuda_writer asked = cl2cuda_start(), parts = start_key(tools->fingerprint);
    write_text(&asked, wanted->kernel);
    cl2cuda_write_word(&asked, 0);  // not checked mode
    cl2cuda_write_word(&asked, wanted->choice);
    cl2cuda_write_facts(&asked, wanted->facts);
    write_text(&parts, wanted->outline->key.data);
    write_text(&parts, tools->identity);
    cl2cuda_write_string(&parts, asked.data, asked.size);
    parts.failed |= asked.failed;
    finish_key(key, &parts);
    free(asked.data);
}

cl2cuda_writer module_request(const wish *wanted)
{
    cl2cuda_writer request = start_request("compile", wanted->program);
    cl2cuda_write_word(&request, (size_t)wanted->device->architecture);
    write_text(&request, wanted->kernel);
    cl2cuda_write_facts(&request, wanted->facts);
    cl2cuda_write_word(&request, wanted->choice);
    return request;
}

bytes cached_module(const wish *wanted)
{
    char key[KEY];
    lock();
    name_module(key, wanted);
    unlock();
    return fetch(key);
}

static void name_winner(char key[KEY], const wish *wanted, size_t place)
{
    LOCKED;
    name_module(key, wanted);
    cl2cuda_writer parts = start_key(toolchains[wanted->device->index].fingerprint);
    write_text(&parts, key);
    write_text(&parts, wanted->device->name);
    write_text(&parts, (char[]){(char)('0' + place), 0});
    finish_key(key, &parts);
}

bytes cached_winner(const wish *wanted, size_t place)
{
    char key[KEY];
    name_winner(key, wanted, place);
    return fetch(key);
}

void keep_winner(const wish *wanted, size_t place, bytes message)
{
    char key[KEY];
    name_winner(key, wanted, place);
    store(key, message);
}

outcome get_module(const wish *wanted, bytes *message)
{
    toolchain tools;
    outcome result = get_toolchain(wanted->device, false, &tools, message);
    if (result != DONE || (*message = cached_module(wanted)).data
        || (result = get_toolchain(wanted->device, true, &tools, message)) != DONE)
        return result;
    cl2cuda_reader fields;
    cl2cuda_writer request = module_request(wanted);
    if ((result = ask_compiler(&request, message, &fields)) == DONE)
        keep_first(message, cl2cuda_read_string(&fields));
    return result;
}
