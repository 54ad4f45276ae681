#pragma once

int helper(void) { return missing_in_the_header; }
