// Highway 1.0.3's shared library calibrates a timer when it is loaded, which takes four times as
// long as the rest of the command's start. The kernels need only these three of its functions, so
// the command has its own and is linked without it.

#include <hwy/highway.h>

#if HWY_ARCH_X86_64 && HWY_MAJOR == 1 && HWY_MINOR == 0 && HWY_PATCH == 3
namespace hwy {
namespace {

std::int64_t disabled = 0;

}  // namespace

std::int64_t SupportedTargets() {
  std::int64_t targets = 0;
  if (__builtin_cpu_supports("ssse3")) targets |= HWY_SSSE3;
  if (__builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul")) {
    if (__builtin_cpu_supports("x86-64-v2")) targets |= HWY_SSE4;
    if (__builtin_cpu_supports("x86-64-v3")) targets |= HWY_AVX2;
    if (__builtin_cpu_supports("x86-64-v4")) targets |= HWY_AVX3;
  }
  return (targets & ~disabled) | HWY_EMU128 | HWY_SCALAR;
}

void DisableTargets(std::int64_t targets) {
  disabled = targets;
  GetChosenTarget().DeInit();
}

ChosenTarget& GetChosenTarget() {
  static ChosenTarget chosen;
  return chosen;
}

}  // namespace hwy
#endif
