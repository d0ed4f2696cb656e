#ifndef CL2CUDA_WIRE
#define CL2CUDA_WIRE
// Reads and writes the messages of transpile/launch/wire.py. After a failure every call does
// nothing and gives zeros, so a caller checks `failed` once, at the end.

#define CL2CUDA_MAGIC 0x61647563326c63ull  // "cl2cuda"
#define CL2CUDA_WIRE_VERSION 1

typedef struct {
    const char *data;  // followed by a zero
    size_t size;
} cl2cuda_string;

typedef struct {
    const char *next, *end;
    int failed;
} cl2cuda_reader;

typedef struct {
    char *data;  // for the caller to free
    size_t size, room;
    int failed;
} cl2cuda_writer;

// The next bytes, or NULL.
static inline const char *cl2cuda_take(cl2cuda_reader *in, size_t bytes)
{
    in->failed |= bytes > (size_t)(in->end - in->next);
    if (in->failed)
        return NULL;
    in->next += bytes;
    return in->next - bytes;
}

static inline size_t cl2cuda_read_word(cl2cuda_reader *in)
{
    size_t word = 0;
    const char *bytes = cl2cuda_take(in, sizeof word);
    if (bytes)
        memcpy(&word, bytes, sizeof word);
    return word;
}

// The length of a list whose items have at least one word each.
static inline size_t cl2cuda_read_count(cl2cuda_reader *in)
{
    size_t count = cl2cuda_read_word(in);
    in->failed |= count > (size_t)(in->end - in->next) / sizeof count;
    return in->failed ? 0 : count;
}

// It points into the message.
static inline cl2cuda_string cl2cuda_read_string(cl2cuda_reader *in)
{
    size_t size = cl2cuda_read_word(in);
    const char *data = cl2cuda_take(in, size),
               *zeros = cl2cuda_take(in, sizeof size - size % sizeof size);
    if (data && zeros && !*zeros)
        return (cl2cuda_string){data, size};
    in->failed = 1;
    return (cl2cuda_string){"", 0};
}

static inline cl2cuda_reader cl2cuda_open(const void *message, size_t size)
{
    cl2cuda_reader in = {(const char *)message, (const char *)message + size, 0};
    in.failed |= cl2cuda_read_word(&in) != CL2CUDA_MAGIC;
    in.failed |= cl2cuda_read_word(&in) != CL2CUDA_WIRE_VERSION;
    return in;
}

static inline void cl2cuda_put(cl2cuda_writer *out, const void *bytes, size_t size)
{
    if (!out->failed && out->size + size > out->room) {
        char *larger = (char *)realloc(out->data, out->room = 2 * (out->size + size));
        out->failed = !larger;
        out->data = larger ? larger : out->data;
    }
    if (!out->failed && size && out->data && bytes) {
        memcpy(out->data + out->size, bytes, size);
        out->size += size;
    }
}

static inline void cl2cuda_write_word(cl2cuda_writer *out, size_t word)
{
    cl2cuda_put(out, &word, sizeof word);
}

static inline void cl2cuda_write_string(cl2cuda_writer *out, const void *data, size_t size)
{
    const size_t zeros = 0;
    cl2cuda_write_word(out, size);
    cl2cuda_put(out, data, size);
    cl2cuda_put(out, &zeros, sizeof zeros - size % sizeof zeros);
}

static inline cl2cuda_writer cl2cuda_start(void)
{
    cl2cuda_writer out = {NULL, 0, 0, 0};
    cl2cuda_write_word(&out, CL2CUDA_MAGIC);
    cl2cuda_write_word(&out, CL2CUDA_WIRE_VERSION);
    return out;
}
#endif
