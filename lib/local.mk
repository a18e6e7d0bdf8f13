# ---- The core, the dispatcher, the API and the OpenCL backend ----

libcore_la_SOURCES = \
	lib/api/api.h lib/api/columns.c lib/api/context.c lib/api/desc.c lib/api/extents.c lib/api/host_calls.c \
	lib/api/oneline.c lib/api/plan.c lib/api/request.c lib/api/request.h \
	lib/api/request_groups.c lib/api/request_order.c lib/api/structs.c \
	lib/core/backend.h lib/core/backend_cl.h lib/core/base.c lib/core/base.h lib/core/cgroup.c \
	lib/core/float_env.h lib/core/format.c lib/core/format.h lib/core/job.c lib/core/job.h lib/core/operations.c \
	lib/core/operations.h lib/core/process.c lib/core/process.h lib/core/scratch.c \
	lib/core/stream.c lib/core/stream.h \
	lib/core/team.c lib/core/team.h lib/core/threads.c lib/core/threads.h lib/dispatch/costs.c \
	lib/dispatch/costs.h lib/dispatch/devices.c lib/dispatch/dispatch.c \
	lib/dispatch/dispatch.h lib/dispatch/key_class.c lib/dispatch/key_class.h \
	lib/dispatch/last_run.c lib/dispatch/pieces.c \
	lib/dispatch/warm_up.c

if OPENCL
libcore_la_SOURCES += \
	lib/api/cl_calls.c lib/opencl/planner/facts.h lib/opencl/planner/groups.c \
	lib/opencl/planner/jobs.c lib/opencl/planner/keys.c lib/opencl/planner/outputs.c \
	lib/opencl/planner/selection.c lib/opencl/runtime/known_jobs.c \
	lib/opencl/runtime/known_jobs.h \
	lib/opencl/planner/kernels.c lib/opencl/planner/kernels.h lib/opencl/planner/primitives.c \
	lib/opencl/planner/radix.c lib/opencl/planner/routes.c lib/opencl/planner/routes.h \
	lib/opencl/planner/shape.c lib/opencl/planner/shape.h \
	lib/opencl/planner/source.c lib/opencl/planner/source.h lib/opencl/planner/steps.c \
	lib/opencl/planner/steps.h lib/opencl/planner/target.c lib/opencl/planner/target.h \
	lib/opencl/runtime/cache.c lib/opencl/runtime/choice.c lib/opencl/runtime/device.c \
	lib/opencl/runtime/device.h lib/opencl/runtime/discovery.c lib/opencl/runtime/executor.c \
	lib/opencl/runtime/inherited.c lib/opencl/runtime/loader.c lib/opencl/runtime/loader.h \
	lib/opencl/runtime/plan.c lib/opencl/runtime/plan.h lib/opencl/runtime/planning.c \
	lib/opencl/runtime/pocl.c lib/opencl/runtime/pocl.h lib/opencl/runtime/prepare.c \
	lib/opencl/runtime/programs.c lib/opencl/runtime/programs.h \
	lib/opencl/runtime/self_check.c lib/opencl/runtime/split.c lib/opencl/runtime/transfer.c
else
libcore_la_SOURCES += lib/opencl/runtime/absent.c
endif
