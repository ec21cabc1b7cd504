// The region that api.f90 calls, on a record with pointer and allocatable components.
#include "accport/kernels.h"
#include "accport/member.h"

namespace accport::generated {
namespace {

struct Patch {
  int tag;
  Member<double, 1, false> near, far;
  Member<double, 2, false> grid;
  Member<double, 0, false> weight;
  int total;
};

__global__ void sum_patch_1(Patch* p) {
  const Strided<const double, 1> far = p->far;
  p->total = p->tag + p->near(2) + far(3) + p->grid.size();
  if (p->grid.exists()) p->grid(p->grid.upper(0), 4) = *p->weight;
}

}  // namespace

extern "C" void sum_patch(Descriptor* p, Descriptor* near, Descriptor* far, Descriptor* grid,
                          Descriptor* weight, const long* lower, bool complete) {
  Directive region("api.f90:1");
  region.copy("p", p);
  region.copyin("p%near", member(near, near, p, lower));
  region.copyin("p%far", member(far, far, p, lower + 1));
  if (complete) region.copy("p%grid", member(grid, grid, p, lower + 2));
  region.copyin("p%weight", member(weight, weight, p, nullptr));
  region.enter();
  region.launch(sum_patch_1, one_thread(), region.pointer<Patch>("p", p));
  region.leave();
}

}  // namespace accport::generated
