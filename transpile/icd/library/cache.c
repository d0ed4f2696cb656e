// The settings, and the cache of toolchain/cache.py. Only Python trims the cache.

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler.h"

struct settings settings;

// The file's bytes, after room for `before` more. `private` refuses what another user could have
// written.
static bytes read_after(const char *path, size_t before, bool private)
{
    bytes found = {NULL, 0};
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return found;
    if (!fstat(file, &status) && S_ISREG(status.st_mode)
        && (!private || (status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)))))
        found.data = malloc(before + (size_t)status.st_size + 1);
    for (ssize_t got = 1; found.data && got > 0 && found.size < (size_t)status.st_size;)
        if ((got = read(
                 file, found.data + before + found.size, (size_t)status.st_size - found.size))
            > 0)
            found.size += (size_t)got;
    if (private && found.data)
        futimens(file, NULL);  // the least recently used go first
    close(file);
    return found;
}

bytes read_file(const char *path) { return read_after(path, 0, false); }

static size_t read_choice(void)
{
    const char *text = getenv("CL2CUDA_TUNING");
    if (!text || !*text || !strcmp(text, "on"))
        return CL2CUDA_FIRST;
    if (!text[strspn(text, "0123456789")])
        return CL2CUDA_FORCED + strtoull(text, NULL, 10) % CL2CUDA_FORCED;
    if (strcmp(text, "off") != 0)
        fprintf(stderr,
            "cl2cuda: CL2CUDA_TUNING is '%s'; it must be on, off, or the number of a variant\n",
            text);
    return CL2CUDA_UNTUNED;
}

bool read_settings(void)
{
    static bytes message;
    Dl_info own;
    char *library = dladdr(&settings, &own) ? realpath(own.dli_fname, NULL) : NULL, *path = NULL;
    int folder = library ? (int)(strrchr(library, '/') - library) : 0;
    if (library && asprintf(&path, "%.*s/settings", folder, library) >= 0) {
        message = read_file(path);
        free(path);
    }
    cl2cuda_reader in = cl2cuda_open(message.data ? message.data : "", message.size);
    const char **fields[] = {&settings.python, &settings.fingerprint, &settings.package_file,
        &settings.version, &settings.opencl_version, &settings.extensions, &settings.features};
    for (size_t k = 0; k < COUNT(fields); k++)
        *fields[k] = cl2cuda_read_string(&in).data;
    settings.variable_count = cl2cuda_min(cl2cuda_read_count(&in), MOST_VARIABLES);
    for (size_t k = 0; k < settings.variable_count; k++)
        settings.variables[k] = cl2cuda_read_string(&in).data;
    if (in.failed)
        fputs(
            "cl2cuda: the platform's settings are missing; run 'cl2cuda platform' again\n", stderr);
    free(library);
    settings.choice = read_choice();
    return !in.failed;
}

void write_text(cl2cuda_writer *out, const char *text)
{
    cl2cuda_write_string(out, text ? text : "", text ? strlen(text) : 0);
}

cl2cuda_writer start_key(const char *fingerprint)
{
    cl2cuda_writer out = cl2cuda_start();
    write_text(&out, fingerprint);
    return out;
}

// If memory ran out, the key is empty and finds nothing.
void finish_key(char key[KEY], cl2cuda_writer *parts)
{
    unsigned char digest[DIGEST];
    sha256(digest, parts->data, parts->size);
    for (size_t k = 0; k < DIGEST; k++)
        snprintf(key + 2 * k, 3, "%02x", digest[k]);
    if (parts->failed)
        key[0] = 0;
    free(parts->data);
}

static char *entry_path(const char *key)
{
    const char *chosen = getenv("CL2CUDA_CACHE_DIR"), *caches = getenv("XDG_CACHE_HOME"),
               *home = getenv("HOME");
    char *path;
    int length;
    if (chosen && *chosen == '~')
        length = asprintf(&path, "%s%s/%s.entry", home ? home : "", chosen + 1, key);
    else if (chosen && *chosen)
        length = asprintf(&path, "%s/%s.entry", chosen, key);
    else if (caches && *caches)
        length = asprintf(&path, "%s/cl2cuda/%s.entry", caches, key);
    else
        length = asprintf(&path, "%s/.cache/cl2cuda/%s.entry", home ? home : "", key);
    return length < 0 ? NULL : path;
}

// An entry is the checksum of its name and its payload, and then that payload.
bytes fetch(const char *key)
{
    const size_t name = KEY - 1;
    char *path = *key ? entry_path(key) : NULL;
    bytes found = path ? read_after(path, name - DIGEST, true) : (bytes){NULL, 0};
    free(path);
    if (found.data && found.size >= DIGEST) {
        unsigned char stored[DIGEST], computed[DIGEST];
        size_t payload = found.size - DIGEST;
        memcpy(stored, found.data + name - DIGEST, DIGEST);
        memcpy(found.data, key, name);
        sha256(computed, found.data, name + payload);
        if (!memcmp(stored, computed, DIGEST))
            return (bytes){memmove(found.data, found.data + name, payload), payload};
    }
    free(found.data);
    return (bytes){NULL, 0};
}

// It is written under another name and renamed, so that readers need no lock.
void store(const char *key, bytes payload)
{
    char *path = *key ? entry_path(key) : NULL, *draft = NULL;
    cl2cuda_writer summed = {NULL, 0, 0, 0};
    cl2cuda_put(&summed, key, KEY - 1);
    cl2cuda_put(&summed, payload.data, payload.size);
    int stem = path ? (int)(strlen(path) - strlen(".entry")) : 0;
    if (path && !summed.failed && asprintf(&draft, "%.*s.XXXXXX.part", stem, path) >= 0) {
        unsigned char digest[DIGEST];
        sha256(digest, summed.data, summed.size);
        int file = mkostemps(draft, strlen(".part"), O_CLOEXEC);
        bool whole = file >= 0 && write(file, digest, DIGEST) == DIGEST
            && write(file, payload.data, payload.size) == (ssize_t)payload.size;
        if (file >= 0 && (close(file) || !whole || rename(draft, path)))
            unlink(draft);
        free(draft);
    }
    free(summed.data), free(path);
}
