// Shortest paths from one node of a directed graph, by the method of Bellman and Ford.
//
// A node's label holds its distance in the high half and its predecessor in the low half, so one
// atom_min keeps the two in step. Every edge is at least 1 long.

#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define UNREACHED ULONG_MAX
#define LABEL(distance, via) ((ulong)(distance) << 32 | (via))

typedef struct {
    uint from;
    uint to;
    uint length;
} Edge;

uint distance_of(ulong label)
{
    return label >> 32;
}

// One work-item per node.
__kernel void start(__global ulong *labels, uint source)
{
    uint node = get_global_id(0);
    labels[node] = node == source ? LABEL(0, source) : UNREACHED;
}

// One work-item per edge. After n launches, every path of up to n edges has been tried.
__kernel void relax(__global const Edge *edges, volatile __global ulong *labels)
{
    Edge edge = edges[get_global_id(0)];
    ulong label = labels[edge.from];
    if (label != UNREACHED)
        atom_min(&labels[edge.to], LABEL(distance_of(label) + edge.length, edge.from));
}

// One work-item per node. A node that no path reaches gets -1 for both.
__kernel void finish(__global const ulong *labels, __global int *distances, __global int *previous)
{
    uint node = get_global_id(0);
    distances[node] = distance_of(labels[node]);
    previous[node] = (int)labels[node];
}
