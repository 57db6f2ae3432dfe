#include "base/failure.hpp"

namespace linemill {

Failure Failure::of(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    return {error.kind(), error.what()};
  } catch (const std::bad_alloc&) {
    return {Error::Kind::failed, "the system has no memory left; lower --memory or --threads"};
  } catch (const std::exception& error) {
    return {Error::Kind::failed, error.what()};
  } catch (...) {
    return {Error::Kind::failed, "a step threw something that is no std::exception"};
  }
}

}  // namespace linemill
