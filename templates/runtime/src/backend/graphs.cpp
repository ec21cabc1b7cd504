// Launches a chain of kernels with one call. Only the CUDA backend does.
#include "../backend.h"

namespace accport::backend {

#ifdef ACCPORT_CUDA

namespace {

struct KernelChain {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaGraphNode_t nodes[longest_graph];
  int length = 0;
};

// Launched one by one, the kernels report whatever is wrong with them.
bool succeeds(cudaError_t status) {
  if (status != cudaSuccess) (void)cudaGetLastError();
  return status == cudaSuccess;
}

cudaKernelNodeParams parameters_of(const KernelCall& call) {
  const unsigned *grid = call.geometry.grid, *block = call.geometry.block;
  return {const_cast<void*>(call.kernel),     dim3(grid[0], grid[1], grid[2]),
          dim3(block[0], block[1], block[2]), call.geometry.shared_bytes(),
          call.arguments.addresses,           nullptr};
}

}  // namespace

Graph create_graph(const KernelCall* calls, int length) {
  KernelChain* const chain = new KernelChain;
  chain->length = length;
  bool is_built = succeeds(cudaGraphCreate(&chain->graph, 0));
  for (int i = 0; is_built && i < length; i++) {
    const cudaKernelNodeParams parameters = parameters_of(calls[i]);
    cudaGraphNode_t* const node = chain->nodes + i;
    is_built = succeeds(
        cudaGraphAddKernelNode(node, chain->graph, i ? node - 1 : nullptr, i > 0, &parameters));
  }
  if (is_built && succeeds(cudaGraphInstantiateWithFlags(&chain->executable, chain->graph, 0))) {
    return chain;
  }
  destroy_graph(chain);
  return nullptr;
}

void destroy_graph(Graph graph) {
  const KernelChain* const chain = static_cast<KernelChain*>(graph);
  if (chain->executable) succeeds(cudaGraphExecDestroy(chain->executable));
  if (chain->graph) succeeds(cudaGraphDestroy(chain->graph));
  delete chain;
}

bool launch_graph(Graph graph, const KernelCall* calls, Stream stream) {
  const KernelChain& chain = *static_cast<KernelChain*>(graph);
  for (int i = 0; i < chain.length; i++) {
    const cudaKernelNodeParams parameters = parameters_of(calls[i]);
    if (!succeeds(cudaGraphExecKernelNodeSetParams(chain.executable, chain.nodes[i], &parameters)))
      return false;
  }
  return succeeds(cudaGraphLaunch(chain.executable, static_cast<cudaStream_t>(stream)));
}

#else

Graph create_graph(const KernelCall*, int) { return nullptr; }
void destroy_graph(Graph) {}
bool launch_graph(Graph, const KernelCall*, Stream) { return false; }

#endif

}  // namespace accport::backend
