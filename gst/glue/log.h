#pragma once

// A debug category for each element. A source file names its own as GST_CAT_DEFAULT.

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN(sed_melspec_debug);
GST_DEBUG_CATEGORY_EXTERN(sed_ensemble_debug);
GST_DEBUG_CATEGORY_EXTERN(sed_medianfilter_debug);
GST_DEBUG_CATEGORY_EXTERN(sed_eventsink_debug);
GST_DEBUG_CATEGORY_EXTERN(sed_bin_debug);
