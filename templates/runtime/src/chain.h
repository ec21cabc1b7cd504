// Small launches that wait to go to the driver together. As a graph, each costs a third as much.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <vector>

#include "backend.h"

namespace accport::runtime {

class Chain {
 public:
  Chain() = default;
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;
  ~Chain();

  // Copies the arguments.
  void add(const char* site, const backend::KernelCall& call);
  bool is_empty() const { return length_ == 0; }
  bool is_full() const { return length_ == backend::longest_graph; }
  void launch(backend::Stream stream);

 private:
  struct Link {
    const char* site;
    std::vector<std::max_align_t> values;
    std::vector<void*> addresses;
  };

  struct Replay {
    int sightings = 0;
    backend::Graph graph = nullptr;
  };

  bool launch_as_graph(int length, backend::Stream stream);

  int length_ = 0;
  Link links_[backend::longest_graph];
  backend::KernelCall calls_[backend::longest_graph];
  // By the sequence of kernels.
  std::map<std::array<const void*, backend::longest_graph>, Replay> replays_;
};

}  // namespace accport::runtime
