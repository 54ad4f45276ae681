// The peer in plain C, which checks each status as a program in earnest would.

#include "peers.h"

#define TRY(call) do { cl_int status = (call); if (status != CL_SUCCESS) return status; } while (0)
#define SET(kernel, index, value) TRY(clSetKernelArg(kernel, index, sizeof(value), &(value)))

static inline cl_int launch(const struct launches *job, cl_uint number, cl_event *event) {
    cl_kernel kernel = job->kernel;
    struct values v = values_of(job, number);
    SET(kernel, 0, job->y);
    SET(kernel, 1, job->x[v.x]);
    SET(kernel, 2, v.n);
    if (job->arguments == 12) {
        SET(kernel, 3, job->x[v.x]);
        SET(kernel, 4, job->x[v.x]);
        SET(kernel, 5, v.a);
        SET(kernel, 6, v.b);
        SET(kernel, 7, v.c);
        SET(kernel, 8, v.d);
        SET(kernel, 9, v.e);
        SET(kernel, 10, v.f);
        SET(kernel, 11, v.g);
    }
    size_t local = job->group, global = round_up(v.n, local);
    return clEnqueueNDRangeKernel(job->queue, kernel, 1, NULL, &global, &local, 0, NULL, event);
}

cl_int plain_launches(const struct launches *job) {
    for (cl_uint number = 0; number < job->count; number++) TRY(launch(job, number, NULL));
    return CL_SUCCESS;
}

// What no binding can beat: a job that does not vary, whose arguments are set once.
cl_int plain_enqueues(const struct launches *job) {
    size_t local = job->group, global = round_up(job->items, local);
    TRY(launch(job, 0, NULL));
    for (cl_uint number = 1; number < job->count; number++)
        TRY(clEnqueueNDRangeKernel(job->queue, job->kernel, 1, NULL, &global, &local, 0, NULL, NULL));
    return CL_SUCCESS;
}

// Asks for an event on each launch, and lets go of it unread.
cl_int plain_launches_with_events(const struct launches *job) {
    for (cl_uint number = 0; number < job->count; number++) {
        cl_event event;
        TRY(launch(job, number, &event));
        TRY(clReleaseEvent(event));
    }
    return clFinish(job->queue);
}

// Keeps the events in `events`, and adds up their times at the end.
cl_int plain_launches_with_times(const struct launches *job, cl_event *events, cl_ulong *total) {
    for (cl_uint number = 0; number < job->count; number++) TRY(launch(job, number, &events[number]));
    TRY(clFinish(job->queue));
    for (cl_uint number = 0; number < job->count; number++) {
        cl_ulong start, end;
        TRY(clGetEventProfilingInfo(events[number], CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
        TRY(clGetEventProfilingInfo(events[number], CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
        TRY(clReleaseEvent(events[number]));
        *total += end - start;
    }
    return CL_SUCCESS;
}

// Enqueues a kernel that has its arguments and guards itself.
cl_int plain_rounded(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t *items,
                     const size_t *local) {
    size_t global[3];
    for (cl_uint axis = 0; axis < rank; axis++) global[axis] = round_up(items[axis], local[axis]);
    return clEnqueueNDRangeKernel(queue, kernel, rank, NULL, global, local, 0, NULL, NULL);
}

cl_int plain_pin(cl_context context, cl_command_queue queue, size_t bytes, cl_mem *owner, void **host) {
    cl_int outcome;
    *owner = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &outcome);
    TRY(outcome);
    *host = clEnqueueMapBuffer(queue, *owner, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &outcome);
    return outcome;
}

cl_int plain_unpin(cl_command_queue queue, cl_mem owner, void *host) {
    TRY(clEnqueueUnmapMemObject(queue, owner, host, 0, NULL, NULL));
    TRY(clFinish(queue));
    return clReleaseMemObject(owner);
}

cl_int plain_write(cl_command_queue queue, cl_mem buffer, size_t bytes, const void *host) {
    TRY(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, bytes, host, 0, NULL, NULL));
    return clFinish(queue);
}

cl_int plain_read(cl_command_queue queue, cl_mem buffer, size_t bytes, void *host) {
    return clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, host, 0, NULL, NULL);
}

cl_int plain_build(cl_context context, cl_device_id device, const char *text, const char *name, cl_kernel *kernel) {
    cl_int outcome;
    cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, &outcome);
    TRY(outcome);
    TRY(clBuildProgram(program, 1, &device, "", NULL, NULL));
    *kernel = clCreateKernel(program, name, &outcome);
    TRY(outcome);
    return clReleaseProgram(program);
}
