#include "chain.h"

#include <cstring>
#include <utility>

#include "failure.h"

namespace accport::runtime {

namespace {

constexpr int shortest_graph = 2;
// Building a graph costs about what it saves in this many launches.
constexpr int sightings_before_graph = 4;
constexpr unsigned long most_replays = 1024;

unsigned long units_for(unsigned bytes) { return (bytes - 1) / sizeof(std::max_align_t) + 1; }

}  // namespace

Chain::~Chain() {
  for (const auto& [kernels, replay] : replays_) {
    if (replay.graph) backend::destroy_graph(replay.graph);
  }
}

void Chain::add(const char* site, const backend::KernelCall& call) {
  Link& link = links_[length_];
  const detail::Arguments& given = call.arguments;
  unsigned long units = 0;
  for (int i = 0; i < given.count; i++) units += units_for(given.sizes[i]);
  if (link.values.size() < units) link.values.resize(units);
  link.site = site;
  link.addresses.clear();
  std::max_align_t* next = link.values.data();
  for (int i = 0; i < given.count; i++) {
    link.addresses.push_back(memcpy(next, given.addresses[i], given.sizes[i]));
    next += units_for(given.sizes[i]);
  }
  calls_[length_] = call;
  calls_[length_++].arguments.addresses = link.addresses.data();
}

void Chain::launch(backend::Stream stream) {
  const int length = std::exchange(length_, 0);
  if (length >= shortest_graph && launch_as_graph(length, stream)) {
    return remember_launch(links_[length - 1].site);
  }
  const char* const directive = current_site;
  for (int i = 0; i < length; i++) {
    remember_launch(current_site = links_[i].site);
    backend::launch(calls_[i], stream);
  }
  current_site = directive;
}

bool Chain::launch_as_graph(int length, backend::Stream stream) {
  decltype(replays_)::key_type kernels = {};
  for (int i = 0; i < length; i++) kernels[i] = calls_[i].kernel;
  if (replays_.size() == most_replays && !replays_.count(kernels)) return false;
  Replay& replay = replays_[kernels];
  if (!replay.graph) {
    if (replay.sightings == sightings_before_graph) return false;
    if (++replay.sightings == sightings_before_graph) {
      replay.graph = backend::create_graph(calls_, length);
    }
  }
  return replay.graph && backend::launch_graph(replay.graph, calls_, stream);
}

}  // namespace accport::runtime
