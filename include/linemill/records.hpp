#pragma once

#include <linemill/encoding.hpp>
