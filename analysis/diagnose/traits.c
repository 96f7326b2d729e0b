#include "analysis/diagnose/traits.h"

#include "analysis/model/text.h"

typedef struct {
    WeftTrait trait;
    const char *functions;
} Rule;

static const Rule kernel_rules[] = {
    {WEFT_TRAIT_FUTEX, "do_futex *sys_futex* futex_wait* futex_wake* __futex_wait"},
    {WEFT_TRAIT_SPIN_CALL, "*sys_sched_yield do_sched_yield"},
    {WEFT_TRAIT_KERNEL_SPIN,
     "osq_lock *_spin_on_owner *optimistic_spin rwsem_down_* rwsem_wake* __mutex_lock* "
     "__mutex_unlock_slowpath* *queued_spin_lock_slowpath queued_read_lock_slowpath "
     "queued_write_lock_slowpath __vma_start_write __vma_enter_locked smp_call_function_many* "
     "smp_call_function_single *flush_tlb_multi flush_tlb_func"},
    {WEFT_TRAIT_MEMORY, "*exc_page_fault *do_page_fault do_mem_abort handle_mm_fault vm_mmap_pgoff "
                        "*sys_mmap *sys_munmap *sys_mprotect *sys_madvise *sys_brk *sys_mremap"},
    {WEFT_TRAIT_THREAD_LIFE, "kernel_clone _do_fork *sys_clone* do_exit *sys_exit schedule_tail"},
};

static const Rule user_rules[] = {
    {WEFT_TRAIT_LOCKING,
     "*pthread_mutex_* *pthread_rwlock_* *lll_lock_wait* *lll_lock_wake* *mtx_lock *mtx_unlock "
     "GOMP_critical_* GOMP_atomic_* gomp_mutex_* *omp_set_lock* *omp_unset_lock* "
     "*omp_set_nest_lock* *::Mutex* *::RwLock* *::mutex::* *::rwlock::*"},
    {WEFT_TRAIT_CONTENDED, "*lll_lock_wait* *lll_lock_wake* gomp_mutex_*_slow *::lock_contended"},
    {WEFT_TRAIT_SIGNALLING, "*pthread_cond_* *cnd_wait *cnd_signal *cnd_broadcast *sem_wait* "
                            "*sem_post* *sem_timedwait* *::Condvar* std::sync::mpmc::*"},
    {WEFT_TRAIT_BARRIER, "*pthread_barrier_wait *::Barrier::* std::barrier* std::latch*"},
    {WEFT_TRAIT_OPENMP, "gomp_*barrier_wait* GOMP_barrier"},
    {WEFT_TRAIT_SPIN_CALL, "*pthread_spin_lock *pthread_spin_trylock *sched_yield"},
    {WEFT_TRAIT_THREAD_LIFE, "*pthread_create* *pthread_join *pthread_clockjoin* *pthread_detach "
                             "*thrd_create std::thread::_M_start_thread std::thread::join"},
};

static uint16_t function_traits(const WeftStacks *stacks, const WeftFunction *function)
{
    const bool is_kernel = stacks->modules[function->module].flags & WEFT_MODULE_KERNEL;
    const Rule *rules = is_kernel ? kernel_rules : user_rules;
    const size_t count = is_kernel ? G_N_ELEMENTS(kernel_rules) : G_N_ELEMENTS(user_rules);
    uint16_t traits = 0;
    for (size_t i = 0; function->is_runtime && i < count; i++) {
        if (weft_text_matches(rules[i].functions, function->name))
            traits |= (uint16_t)rules[i].trait;
    }
    return traits;
}

/* These are on every stack of a thread, so they count only as its innermost user frame. */
static uint16_t leaf_traits(const WeftStacks *stacks, const WeftFunction *function)
{
    if (weft_text_matches("libgomp* libomp* libiomp*", stacks->modules[function->module].name))
        return WEFT_TRAIT_OPENMP;
    return weft_text_matches("start_thread *clone *clone3 advise_stack_range", function->name)
               ? WEFT_TRAIT_THREAD_LIFE
               : 0;
}

uint16_t *weft_traits_compute(const WeftStacks *stacks)
{
    g_autofree uint16_t *own = g_new(uint16_t, stacks->function_count);
    g_autofree uint16_t *as_leaf = g_new(uint16_t, stacks->function_count);
    for (uint32_t i = 0; i < stacks->function_count; i++) {
        own[i] = function_traits(stacks, &stacks->functions[i]);
        as_leaf[i] =
            stacks->functions[i].is_runtime ? leaf_traits(stacks, &stacks->functions[i]) : 0;
    }

    g_autofree uint16_t *inherited = g_new0(uint16_t, stacks->stack_count);
    uint16_t *traits = g_new0(uint16_t, stacks->stack_count);
    for (uint32_t stack = WEFT_STACK_CUT + 1; stack < stacks->stack_count; stack++) {
        const uint32_t caller = stacks->stacks[stack].caller;
        const uint32_t function = weft_stack_frame(stacks, stack)->function;
        if (!stacks->functions[function].is_runtime)
            continue;
        const bool is_kernel = weft_stack_in_kernel(stacks, stack);
        inherited[stack] = own[function] | (is_kernel ? traits[caller] : inherited[caller]);
        traits[stack] = inherited[stack] | (is_kernel ? 0 : as_leaf[function]);
    }
    return traits;
}
