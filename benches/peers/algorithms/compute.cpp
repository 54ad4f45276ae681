// Boost.Compute's algorithms, as a peer that src/algorithms/peer.rs drives.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/exclusive_scan.hpp>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/stable_sort_by_key.hpp>
#include <boost/compute/algorithm/transform_reduce.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/function.hpp>
#include <boost/compute/functional.hpp>
#include <boost/compute/system.hpp>

namespace bc = boost::compute;
using Word = cl_uint;

static bc::device find_device(const std::string &platform_name, const std::string &name) {
    for (const bc::platform &platform : bc::system::platforms())
        if (platform.name() == platform_name)
            for (const bc::device &device : platform.devices())
                if (device.name().find(name) != std::string::npos)
                    return device;
    throw std::runtime_error("Boost.Compute does not see " + name);
}

template <class T> static bc::vector<T> receive(size_t len, bc::command_queue &queue) {
    std::vector<T> host(len);
    std::cin.read(reinterpret_cast<char *>(host.data()), len * sizeof(T));
    return bc::vector<T>(host.begin(), host.end(), queue);
}

template <class T> static void send(const T *data, size_t len) {
    std::cout.write(reinterpret_cast<const char *>(data), len * sizeof(T));
}

int main(int argc, char **argv) {
    if (argc != 4)
        throw std::runtime_error("usage: compute PLATFORM DEVICE LENGTH");
    std::ios::sync_with_stdio(false);
    bc::device device = find_device(argv[1], argv[2]);
    bc::context context(device);
    bc::command_queue queue(context, device);
    const size_t len = std::stoul(argv[3]);
    bc::vector<Word> keys = receive<Word>(len, queue), values = receive<Word>(len, queue);
    bc::vector<float> x = receive<float>(len, queue), y = receive<float>(len, queue);
    bc::vector<Word> out_keys(len, context), out_values(len, context);
    bc::vector<float> total(1, context);

    // Each work leaves its result here, or else returns its length in `out_keys` and then `out_values`.
    Word word = 0;
    float real = 0;
    auto reduce = [&](auto combine) {
        bc::reduce(keys.begin(), keys.end(), &word, combine, queue);
        return 0;
    };
    BOOST_COMPUTE_FUNCTION(bool, is_kept, (Word v), { return v < 0x80000000u; });
    const std::map<std::string, std::function<size_t()>> works = {
        {"sum", [&] { return bc::reduce(x.begin(), x.end(), &real, queue), 0; }},
        {"dot",
         [&] {
             // Its `inner_product` adds floats with a single item.
             bc::transform_reduce(x.begin(), x.end(), y.begin(), total.begin(), bc::multiplies<float>(),
                                  bc::plus<float>(), queue);
             return bc::copy_n(total.begin(), 1, &real, queue), 0;
         }},
        {"min", [&] { return reduce(bc::min<Word>()); }},
        {"max", [&] { return reduce(bc::max<Word>()); }},
        {"reduce", [&] { return reduce(bc::bit_xor<Word>()); }},
        {"inclusive_scan", [&] { return bc::inclusive_scan(keys.begin(), keys.end(), out_keys.begin(), queue), len; }},
        {"exclusive_scan", [&] { return bc::exclusive_scan(keys.begin(), keys.end(), out_keys.begin(), queue), len; }},
        {"select", [&] { return bc::copy_if(keys.begin(), keys.end(), out_keys.begin(), is_kept, queue).get_index(); }},
        {"sort", [&] { return bc::sort(out_keys.begin(), out_keys.end(), queue), len; }},
        {"sort_by_key",
         [&] { return bc::stable_sort_by_key(out_keys.begin(), out_keys.end(), out_values.begin(), queue), 2 * len; }},
    };

    std::string name;
    for (size_t runs; std::cin >> name >> runs;) {
        const auto &work = works.at(name);
        std::vector<double> times;
        size_t on_device = 0;
        for (size_t run = 0; run < runs; run++) {
            if (name == "sort" || name == "sort_by_key") {
                bc::copy(keys.begin(), keys.end(), out_keys.begin(), queue);
                bc::copy(values.begin(), values.end(), out_values.begin(), queue);
            }
            queue.finish();
            auto start = std::chrono::steady_clock::now();
            on_device = work();
            if (on_device > 0)
                queue.finish();
            times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        }
        std::sort(times.begin(), times.end());
        const uint64_t words = std::max<size_t>(on_device, 1);
        send(&times[runs / 2], 1);
        send(&words, 1);
        if (on_device > 0) {
            std::vector<Word> host(on_device);
            bc::copy_n(out_keys.begin(), std::min(on_device, len), host.begin(), queue);
            if (on_device > len)
                bc::copy_n(out_values.begin(), len, host.begin() + len, queue);
            send(host.data(), on_device);
        } else if (name == "sum" || name == "dot") {
            send(&real, 1);
        } else {
            send(&word, 1);
        }
        std::cout.flush();
    }
}
