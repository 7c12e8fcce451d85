// C++ threads work in thread_local destructors, and unwind through the start routine.
// build: c++ -O1 -pthread "$SRC" -o "$OUT"
#include "host.h"
#include <future>
#include <thread>

struct Cache {
    ~Cache()
    {
        touch(PAGES);
    }
};

static void *leave_early(void *name)
{
    Cache unwound;
    name_self(static_cast<const char *>(name));
    pthread_exit(nullptr);
}

int main()
{
    std::thread([] {
        thread_local Cache cache;
        name_self("w-std-thread");
        touch(PAGES);
    }).join();
    expect("w-std-thread", 2 * PAGES);
    std::async(std::launch::async, [] { work("w-async", PAGES); }).wait();
    join(start(leave_early, "w-unwound"));
    expect("w-unwound", PAGES);
    return 0;
}
