# ---- The OpenCL C source, which the library embeds ----

kernel_files = \
	kernels/common/declarations.cl kernels/common/manifest.h kernels/common/ops_args.h \
	kernels/common/order.h kernels/common/rules.h kernels/common/sort_args.h \
	kernels/common/table_args.h kernels/common/types.cl kernels/group/arrays.cl \
	kernels/group/batch.cl kernels/group/counters.cl kernels/group/group.cl \
	kernels/group/large_bins.cl kernels/group/prefetch.cl kernels/group/reset.cl \
	kernels/keys/heads.cl kernels/keys/prefixes.cl kernels/keys/ranks.cl kernels/keys/search.cl \
	kernels/keys/select.cl kernels/keys/table.cl kernels/keys/ties.cl kernels/keys/unique.cl \
	kernels/lanes/amdgcn.cl kernels/lanes/local.cl kernels/lanes/match.cl \
	kernels/lanes/memory.cl kernels/lanes/ptx.cl kernels/lanes/subgroup.cl \
	kernels/merge/merge.cl kernels/numbers/combine.cl kernels/numbers/reduce.cl \
	kernels/numbers/scan.cl kernels/numbers/tiles.cl kernels/ops/bounds.cl \
	kernels/ops/chained_scan.cl kernels/ops/column.cl kernels/ops/reorder.cl \
	kernels/ops/scan.cl kernels/ops/search.cl kernels/ops/sums.cl kernels/ops/words.cl \
	kernels/presorted/blocks.cl kernels/presorted/outliers.cl kernels/presorted/slots.cl \
	kernels/radix/bare_batch.cl kernels/radix/branches.cl kernels/radix/copy.cl \
	kernels/radix/count.cl kernels/radix/deferred.cl kernels/radix/fit_map.cl \
	kernels/radix/float_map.cl kernels/radix/histogram.cl kernels/radix/local_sort.cl \
	kernels/radix/look_back.cl kernels/radix/passes.cl kernels/radix/rank.cl \
	kernels/radix/sample.cl kernels/radix/schedule.cl kernels/radix/tile.cl \
	kernels/radix/write.cl kernels/segments/block_merge.cl kernels/segments/merge_path.cl \
	kernels/segments/offsets.cl kernels/segments/segments.cl kernels/segments/short.cl
EXTRA_DIST += $(kernel_files) kernels/common/key_parts.h

# BUILT_SOURCES would serve only Automake's own targets. The object is named in a variable, as
# Automake drops its rule for a target that it sees here.
embedding_object = lib/opencl/planner/libcore_la-source.lo
$(embedding_object): kernels/embedded.h

CLEANFILES += kernels/embedded.h
kernels/embedded.h: $(kernel_files) scripts/embed-kernels
	$(AM_V_GEN)$(MKDIR_P) kernels && \
	(cd $(srcdir) && $(SHELL) scripts/embed-kernels $(kernel_files)) >$@.tmp && mv $@.tmp $@
