// Gives OpenCV's matrices to the kernels of the file that is named, and prints what they saw and changed.

#include <fstream>
#include <iostream>
#include <numeric>
#include <sstream>

#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>

using cv::ocl::KernelArg;

static cv::UMat counting(const std::vector<int> &sizes) {
    cv::Mat host(sizes, CV_16UC3);
    std::iota(host.ptr<ushort>(), host.ptr<ushort>() + 3 * host.total(), 0);
    cv::UMat device;
    host.copyTo(device);
    return device;
}

template <typename T> static void print(const cv::UMat &device) {
    cv::Mat host;
    device.copyTo(host);
    for (size_t at = 0; at < host.total() * host.channels(); at++) std::cout << ' ' << host.ptr<T>()[at];
    std::cout << '\n';
}

int main(int, char **arguments) {
    std::stringstream text;
    text << std::ifstream(arguments[1]).rdbuf();
    cv::ocl::ProgramSource source(text.str());
    auto run = [&](const char *name, const KernelArg &matrix) {
        cv::ocl::Kernel kernel(name, source);
        CV_Assert(!kernel.empty());
        cv::UMat seen;
        cv::Mat(cv::Mat::zeros(1, 8, CV_32S)).copyTo(seen);
        int next = kernel.set(kernel.set(0, KernelArg::PtrReadWrite(seen)), matrix);
        kernel.set(next, -next);
        size_t one = 1;
        CV_Assert(kernel.run(1, &one, &one, true));
        print<int>(seen);
    };

    cv::UMat flat = counting({5, 7}), roi = flat(cv::Range(1, 4), cv::Range(2, 7));
    run("ptr_only", KernelArg::PtrReadWrite(roi));
    run("no_size", KernelArg::ReadWriteNoSize(roi));
    run("full", KernelArg::ReadWrite(roi));
    run("full", KernelArg::ReadWrite(roi, 3, 2));
    print<ushort>(flat);

    cv::UMat deep = counting({4, 5, 7});
    cv::UMat box = deep(std::vector<cv::Range>{cv::Range(1, 3), cv::Range(1, 4), cv::Range(2, 7)});
    run("no_size_3d", KernelArg::ReadWriteNoSize(box));
    run("full_3d", KernelArg::ReadWrite(box, 3));
    print<ushort>(deep);
}
