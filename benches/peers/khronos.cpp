// The peer on Khronos's opencl.hpp, in both of the ways that it offers.

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

#include "peers.h"

namespace {

// Calls `launch` with the queue, the two sizes and the arguments of each launch.
template <typename Launch> cl_int each(const launches *job, Launch launch) {
    try {
        cl::CommandQueue queue(job->queue, true);
        cl::Kernel kernel(job->kernel, true);
        const cl::Buffer y(job->y, true), x[] = {cl::Buffer(job->x[0], true), cl::Buffer(job->x[1], true)};
        for (cl_uint number = 0; number < job->count; number++) {
            values v = values_of(job, number);
            cl::NDRange global(round_up(v.n, job->group)), local(job->group);
            launch(queue, kernel, global, local, y, x[v.x], v);
        }
        return CL_SUCCESS;
    } catch (const cl::Error &error) {
        return error.err();
    }
}

template <typename... Arguments> void set_all(cl::Kernel &kernel, const Arguments &...arguments) {
    cl_uint index = 0;
    (kernel.setArg(index++, arguments), ...);
}

} // namespace

// The typed call, which always makes an event.
extern "C" cl_int khronos_functor(const launches *job) {
    using Mem = const cl::Buffer &;
    cl::Kernel kernel(job->kernel, true);
    cl::KernelFunctor<Mem, Mem, cl_uint> three(kernel);
    cl::KernelFunctor<Mem, Mem, cl_uint, Mem, Mem, cl_uint, cl_uint, cl_uint, int, int, float, float> twelve(kernel);
    return each(job, [&](auto &queue, auto &, auto &global, auto &local, Mem y, Mem x, const values &v) {
        cl::EnqueueArgs range(queue, global, local);
        if (job->arguments == 3) three(range, y, x, v.n);
        else twelve(range, y, x, v.n, x, x, v.a, v.b, v.c, v.d, v.e, v.f, v.g);
    });
}

// Untyped, and inlined to the very calls of plain C.
extern "C" cl_int khronos_set_arg(const launches *job) {
    return each(job, [&](auto &queue, auto &kernel, auto &global, auto &local, auto &y, auto &x, const values &v) {
        if (job->arguments == 3) set_all(kernel, y, x, v.n);
        else set_all(kernel, y, x, v.n, x, x, v.a, v.b, v.c, v.d, v.e, v.f, v.g);
        queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, local);
    });
}
