#include <gst/gst.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <format>
#include <functional>
#include <map>
#include <mutex>
#include <ranges>
#include <set>
#include <thread>
