#include "analysis/import/perfetto/known_events.h"

#include <glib.h>

#define WAKEUP "c:comm i:pid i:prio - i:target_cpu"
#define POWER "u:state u:cpu_id"
#define CLOCK "s:name U:state U:cpu_id"
#define REQUEST "u:dev U:sector u:nr_sector u:bytes s:rwbs c:comm"
#define JOB "U:entity U:fence i:hw_job_count U:id u:job_count s:name"
#define FENCE "u:context s:driver u:seqno s:timeline"
#define WORK "U:work k:function"

static const KnownEvent events[] = {
    {3, "ftrace", "print", "U:ip b:buf"},
    {4, "sched", "sched_switch",
     "c:prev_comm i:prev_pid i:prev_prio I:prev_state c:next_comm i:next_pid i:next_prio"},
    {11, "power", "cpu_frequency", POWER},
    {12, "power", "cpu_frequency_limits", "u:min_freq u:max_freq u:cpu_id"},
    {13, "power", "cpu_idle", POWER},
    {14, "power", "clock_enable", CLOCK},
    {15, "power", "clock_disable", CLOCK},
    {16, "power", "clock_set_rate", CLOCK},
    {17, "sched", "sched_wakeup", WAKEUP},
    {18, "sched", "sched_blocked_reason", "i:pid k:caller u:io_wait"},
    {20, "sched", "sched_waking", WAKEUP},
    {21, "ipi", "ipi_entry", "s:reason"},
    {22, "ipi", "ipi_exit", "s:reason"},
    {24, "irq", "softirq_entry", "u:vec"},
    {25, "irq", "softirq_exit", "u:vec"},
    {26, "irq", "softirq_raise", "u:vec"},
    {36, "irq", "irq_handler_entry", "i:irq s:name"},
    {37, "irq", "irq_handler_exit", "i:irq i:ret"},
    {45, "block", "block_rq_issue", REQUEST},
    {50, "binder", "binder_transaction",
     "i:debug_id i:target_node i:to_proc i:to_thread i:reply u:code u:flags"},
    {51, "binder", "binder_transaction_received", "i:debug_id"},
    {56, "workqueue", "workqueue_activate_work", "U:work"},
    {57, "workqueue", "workqueue_execute_end", WORK},
    {58, "workqueue", "workqueue_execute_start", WORK},
    {59, "workqueue", "workqueue_queue_work", WORK " - u:req_cpu u:cpu"},
    {113, "power", "suspend_resume", "s:action i:val u:start"},
    {114, "sched", "sched_wakeup_new", WAKEUP},
    {125, "block", "block_rq_complete", "u:dev U:sector u:nr_sector i:errors s:rwbs - i:error"},
    {126, "block", "block_rq_insert", REQUEST},
    {235, "task", "task_newtask", "i:pid c:comm U:clone_flags i:oom_score_adj"},
    {236, "task", "task_rename", "p:pid c:oldcomm c:newcomm i:oom_score_adj"},
    {237, "sched", "sched_process_exec", "s:filename i:pid i:old_pid"},
    {238, "sched", "sched_process_exit", "c:comm i:pid - i:prio"},
    {239, "sched", "sched_process_fork", "c:parent_comm i:parent_pid c:child_comm i:child_pid"},
    {240, "sched", "sched_process_free", "c:comm i:pid i:prio"},
    {242, "sched", "sched_process_wait", "c:comm i:pid i:prio"},
    {319, "fence", "fence_signaled", FENCE},
    {326, "oom", "oom_score_adj_update", "c:comm i:oom_score_adj i:pid"},
    {329, "raw_syscalls", "sys_enter", "I:id a:args"},
    {330, "raw_syscalls", "sys_exit", "I:id I:ret"},
    {332, "power", "gpu_frequency", "u:gpu_id u:state"},
    {353, "sched", "sched_pi_setprio", "c:comm i:newprio i:oldprio i:pid"},
    {409, "drm", "drm_vblank_event", "i:crtc u:high_prec u:seq I:time"},
    {411, "gpu_scheduler", "drm_sched_job", JOB},
    {412, "gpu_scheduler", "drm_run_job", JOB},
    {413, "gpu_scheduler", "drm_sched_process_job", "U:fence"},
    {414, "dma_fence", "dma_fence_init", FENCE},
    {415, "dma_fence", "dma_fence_emit", FENCE},
    {416, "dma_fence", "dma_fence_signaled", FENCE},
    {417, "dma_fence", "dma_fence_wait_start", FENCE},
    {418, "dma_fence", "dma_fence_wait_end", FENCE},
    {491, "sched", "sched_migrate_task", "c:comm i:pid i:prio i:orig_cpu i:dest_cpu"},
    {553, "timer", "hrtimer_expire_entry", ""},
    {554, "timer", "hrtimer_expire_exit", "U:hrtimer"},
    {557, "timer", "timer_expire_entry", ""},
    {558, "timer", "timer_expire_exit", "U:timer"},
    {559, "irq_vectors", "local_timer_entry", "i:vector"},
    {560, "irq_vectors", "local_timer_exit", "i:vector"},
};

const KnownEvent *weft_perfetto_known_event(uint32_t field)
{
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        if (events[i].field == field)
            return &events[i];
    return NULL;
}
