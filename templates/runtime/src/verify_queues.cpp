// Follows the order that a program's waits give to its queues, and finds work that races.
#include <algorithm>
#include <deque>
#include <map>

#include "construct.h"
#include "verify_watched.h"

namespace accport::runtime {

namespace {

// Work that nobody waits for would pile up.
constexpr unsigned long most_uses_in_a_queue = 512;

// For each queue, the tick up to which its work is known to come first.
using Knowledge = std::map<long, long>;

struct QueueUse {
  long tick;
  const char* site;
  std::string name;
  Footprint footprint;
  Span span;
};

struct Timeline {
  Knowledge knows;
  std::deque<QueueUse> uses;
};

// By the program's own numbers for queues, however they share streams.
struct Ordering {
  Knowledge host_knows;
  std::map<long, Timeline> queues;
};

// Only the main thread keeps these.
long ticks;

Ordering& ordering_of(int device) {
  static auto& all = *new std::map<int, Ordering>;
  return all[device];
}

long known(const Knowledge& knowledge, long queue) {
  const auto found = knowledge.find(queue);
  return found == knowledge.end() ? 0 : found->second;
}

// A program that has a queue's stream can wait for it unseen.
bool is_order_known(const Device& device) {
  const auto& queues = device.queues();
  return !has_other_threads() &&
         std::none_of(queues.begin(), queues.end(), [](Queue* queue) { return queue->exposed; });
}

const char* first_common(const Runs& a, const Runs& b) {
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end();) {
    if (x->overlaps(*y)) return std::max(x->start, y->start);
    ++(x->end <= y->start ? x : y);
  }
  return nullptr;
}

Span hull(const Footprint& footprint) {
  const Runs &a = footprint.touched.empty() ? footprint.changed : footprint.touched,
             &b = footprint.changed.empty() ? a : footprint.changed;
  if (a.empty()) return {};
  return {std::min(a.front().start, b.front().start), std::max(a.back().end, b.back().end)};
}

void check_pair(const Construct& construct, const Footprint& own, const Watched* variable,
                long queue, const QueueUse& earlier) {
  const Footprint& other = earlier.footprint;
  if (own.has_atomics && other.has_atomics) return;
  const char *verbs[] = {"changes", "changes"}, *byte = first_common(own.changed, other.changed);
  if (!byte && (byte = first_common(own.touched, other.changed))) verbs[0] = "uses";
  if (!byte && (byte = first_common(own.changed, other.touched))) verbs[1] = "uses";
  if (!byte) return;
  const bool is_async = construct.queue_id != acc_async_sync;
  const std::string subject =
                        is_async ? formatted("queue %ld", construct.queue_id) : "this directive",
                    element = variable ? " at " + variable->designator(byte) : "",
                    alias = earlier.name == own.name ? "" : " as '" + earlier.name + "'";
  report_mistake(
      construct.site, "race", own.name,
      formatted("%s %s '%s'%s while queue %ld still %s it%s (%s); a `wait(%ld)` is missing%s",
                subject.c_str(), verbs[0], own.name, element.c_str(), queue, verbs[1],
                alias.c_str(), earlier.site, queue,
                is_async ? "" : ", which accport's runtime makes up for but others need not"),
      is_async);
}

}  // namespace

bool could_race(const Construct& construct) {
  if (!is_order_known(*construct.device)) return false;
  if (construct.queue_id != acc_async_sync) return true;
  const auto& queues = ordering_of(construct.device->number).queues;
  return std::any_of(queues.begin(), queues.end(),
                     [](const auto& queue) { return !queue.second.uses.empty(); });
}

void check_races(const Construct& construct, Footprint footprint, const Watched* variable) {
  const Span span = hull(footprint);
  if (!span.start) return;
  auto& queues = ordering_of(construct.device->number).queues;
  Timeline* const own =
      construct.queue_id == acc_async_sync ? nullptr : &queues[construct.queue_id];
  for (const auto& [number, queue] : queues) {
    if (&queue == own) continue;
    const long passed = own ? known(own->knows, number) : 0;
    for (auto use = queue.uses.rbegin(); use != queue.uses.rend() && use->tick > passed; ++use) {
      if (use->span.overlaps(span)) check_pair(construct, footprint, variable, number, *use);
    }
  }
  if (!own) return;
  if (own->uses.size() == most_uses_in_a_queue) own->uses.pop_front();
  own->uses.push_back({++ticks, construct.site, footprint.name, std::move(footprint), span});
}

void forget_uses(const Device& device, Span host) {
  if (has_other_threads()) return;
  for (auto& [number, queue] : ordering_of(device.number).queues) {
    const auto is_there = [&](const QueueUse& use) { return use.span.overlaps(host); };
    queue.uses.erase(std::remove_if(queue.uses.begin(), queue.uses.end(), is_there),
                     queue.uses.end());
  }
}

void note_wait(const Device& device, long later, long earlier) {
  if (has_other_threads() || later == earlier) return;
  Ordering& ordering = ordering_of(device.number);
  const auto awaited = ordering.queues.find(earlier);
  if (awaited == ordering.queues.end()) return;
  Knowledge news = awaited->second.knows;
  news[earlier] = ticks;
  const bool is_host = later == acc_async_sync;
  Knowledge& knows = is_host ? ordering.host_knows : ordering.queues[later].knows;
  for (const auto& [number, tick] : news) {
    knows[number] = std::max(knows[number], tick);
    const auto queue = ordering.queues.find(number);
    if (!is_host || queue == ordering.queues.end()) continue;
    auto& uses = queue->second.uses;
    while (!uses.empty() && uses.front().tick <= tick) uses.pop_front();
  }
  if (is_host) ordering.queues.erase(awaited);
}

void note_wait_for_all(const Device& device, long later) {
  if (has_other_threads()) return;
  std::vector<long> numbers;
  for (const auto& queue : ordering_of(device.number).queues) numbers.push_back(queue.first);
  for (const long earlier : numbers) note_wait(device, later, earlier);
}

Moment moment_of(const Construct& construct) {
  const int device = construct.device->number;
  if (construct.queue_id == acc_async_sync || !is_order_known(*construct.device)) {
    return {device, construct.queue_id, 0};
  }
  ordering_of(device).queues[construct.queue_id];
  return {device, construct.queue_id, ++ticks};
}

bool has_host_awaited(Moment moment) {
  return known(ordering_of(moment.device).host_knows, moment.queue) >= moment.tick;
}

}  // namespace accport::runtime
