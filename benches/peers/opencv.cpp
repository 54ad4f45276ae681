// The peer on OpenCV's cv::ocl. It refuses to launch a kernel twice without waiting, so each launch
// makes a new one, as OpenCV's own functions do.

#include <iostream>
#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>

#include "peers.h"

using cv::ocl::Kernel;
using cv::ocl::KernelArg;

// A source with its program, and the buffers that its kernels work on: the output first.
struct workspace {
    cv::ocl::ProgramSource source;
    cv::ocl::Program program;
    std::vector<cv::UMat> buffers;

    KernelArg out() const { return KernelArg::PtrReadWrite(buffers[0]); }
    KernelArg in(size_t index) const { return KernelArg::PtrReadOnly(buffers[index]); }
};

template <typename Body> static cl_int checked(Body body) {
    try {
        return body() ? CL_SUCCESS : CL_INVALID_OPERATION;
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return CL_INVALID_OPERATION;
    }
}

// Has OpenCV use the benchmark's device and context.
extern "C" cl_int opencv_attach(const char *platform_name, cl_context context, cl_device_id device) {
    return checked([&] {
        cl_platform_id platform;
        clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, nullptr);
        // `create` takes over a reference to each.
        clRetainContext(context);
        clRetainDevice(device);
        cv::ocl::OpenCLExecutionContext::create(platform_name, platform, context, device).bind();
        return cv::ocl::useOpenCL() && cv::ocl::Device::getDefault().ptr() == device;
    });
}

extern "C" cl_int opencv_open(const char *text, const char *options, const cl_mem *buffers, size_t count,
                              workspace **made) {
    return checked([&] {
        auto work = *made = new workspace{cv::ocl::ProgramSource(text), {}, std::vector<cv::UMat>(count)};
        for (size_t index = 0; index < count; index++) {
            size_t bytes;
            clGetMemObjectInfo(buffers[index], CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
            cv::ocl::convertFromBuffer(buffers[index], bytes, 1, int(bytes / 4), CV_32S, work->buffers[index]);
        }
        std::string log;
        work->program = cv::ocl::Context::getDefault().getProg(work->source, options, log);
        return work->program.ptr() != nullptr;
    });
}

extern "C" void opencv_close(workspace *work) { delete work; }

extern "C" cl_int opencv_finish() {
    return checked([] { return cv::ocl::finish(), true; });
}

extern "C" cl_int opencv_launches(const workspace *work, const launches *job) {
    return checked([&] {
        for (cl_uint number = 0; number < job->count; number++) {
            values v = values_of(job, number);
            KernelArg x = work->in(1 + v.x);
            size_t global = v.n, local = job->group;
            Kernel kernel(job->arguments == 3 ? "three" : "twelve", work->program);
            if (job->arguments == 3) kernel.args(work->out(), x, v.n);
            else kernel.args(work->out(), x, v.n, x, x, v.a, v.b, v.c, v.d, v.e, v.f, v.g);
            if (!kernel.run(1, &global, &local, false)) return false;
        }
        return true;
    });
}

// Gets the variant of `advance` with these options, and launches it.
extern "C" cl_int opencv_variant(const workspace *work, const char *options, cl_uint n, size_t local) {
    return checked([&] {
        size_t global = n;
        Kernel kernel("advance", work->source, options);
        return kernel.args(work->out(), work->in(1), n).run(1, &global, &local, false);
    });
}

// Launches a kernel of suite.cl with no local size.
extern "C" cl_int opencv_suite(const workspace *work, const char *name, cl_uint rank, const size_t *sizes) {
    return checked([&] {
        size_t global[] = {sizes[0], sizes[1], sizes[2]};
        Kernel kernel(name, work->program);
        kernel.args(work->out(), work->in(1), work->in(2), int(sizes[0]), int(sizes[1]), int(sizes[2]));
        return kernel.run(int(rank), global, nullptr, false);
    });
}
