// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Where verbs may be called from, and where completion handlers run. */
#include <linux/irq_work.h>

#include "ulp.h"

struct caller {
	struct irq_work work;
	struct end *a;
	struct end *b;
	u32 round;
	int err;
	bool in_interrupt;
};

static void post_pair(struct caller *c)
{
	struct ib_sge from = ulp_sge(c->a, c->round, 3000);
	struct ib_sge to = ulp_sge(c->b, c->round * SZ_4K, 3000);
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .sg_list = &from, .num_sge = 1 };
	struct ib_recv_wr recv = { .wr_id = c->round, .sg_list = &to, .num_sge = 1 };

	c->in_interrupt = in_hardirq();
	c->err = ib_req_notify_cq(c->b->cq, IB_CQ_NEXT_COMP) ?:
		 ib_post_recv(c->b->qp, &recv, NULL) ?: ib_post_send(c->a->qp, &send, NULL);
}

static void post_with_interrupts_off(struct caller *c)
{
	local_irq_disable();
	post_pair(c);
	if (!irqs_disabled())
		c->err = -EPROTO;
	local_irq_enable();
}

static void on_interrupt(struct irq_work *work)
{
	post_pair(container_of(work, struct caller, work));
}

static void post_in_interrupt(struct caller *c)
{
	c->work = IRQ_WORK_INIT_HARD(on_interrupt);
	irq_work_queue(&c->work);
	irq_work_sync(&c->work);
	KUNIT_EXPECT_TRUE(c->a->test, c->in_interrupt);
}

static bool poll_with_interrupts_off(struct ib_cq *cq, struct ib_wc *wc)
{
	guard(irq)();
	return ib_poll_cq(cq, 1, wc) == 1;
}

static void exchange(struct kunit *test, void (*post)(struct caller *))
{
	struct caller c = { .a = end_a(test), .b = end_b(test) };
	struct ib_wc wc;

	ulp_connect(c.a, c.b, IB_QPT_RC);
	for (c.round = 0; c.round < 20; c.round++) {
		post(&c);
		ASSERT_OK(test, c.err);
		EVENTUALLY(test, poll_with_interrupts_off(c.b->cq, &wc));
		KUNIT_ASSERT_EQ(test, wc.status, IB_WC_SUCCESS);
		KUNIT_ASSERT_EQ(test, wc.wr_id, c.round);
		ulp_wait(c.a, IB_WC_SUCCESS);
		ulp_copied(c.b, c.round * SZ_4K, c.a, c.round, 3000);
	}
	ulp_check_buffer(c.b);
}

static void verbs_work_with_interrupts_off(struct kunit *test)
{
	exchange(test, post_with_interrupts_off);
}

static void verbs_work_in_an_interrupt(struct kunit *test)
{
	exchange(test, post_in_interrupt);
}

struct watch {
	struct ib_qp *qp;
	struct task_struct *in_verb;
	atomic_t running;
	atomic_t entered;
	atomic_t left;
	int inside_verb;
	int overlaps;
	int cpu;
	int reposts;		/* the handler posts this many more */
	int linger_ms;		/* before the handler returns */
	bool hold;		/* the handler does not return while this is set */
};

static int post_empty_write(struct ib_qp *qp)
{
	struct ib_rdma_wr wr = { .wr.opcode = IB_WR_RDMA_WRITE };

	return ib_post_send(qp, &wr.wr, NULL);
}

static void on_completion(struct ib_cq *cq, void *context)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(PATIENCE_MS / 2);
	struct watch *w = context;

	w->overlaps += atomic_inc_return(&w->running) > 1;
	w->inside_verb += READ_ONCE(w->in_verb) == current;
	w->cpu = raw_smp_processor_id();
	ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);
	atomic_inc_return(&w->entered);
	if (w->reposts) {
		w->reposts--;
		post_empty_write(w->qp);
	}
	while (READ_ONCE(w->hold) && time_is_after_jiffies(deadline))
		cpu_relax();
	for (int ms = 0; ms < w->linger_ms; ms++)
		udelay(USEC_PER_MSEC);
	atomic_dec(&w->running);
	atomic_inc_return(&w->left);
}

static struct watch *watched_qp(struct kunit *test, u32 vector)
{
	struct watch *w = alloc_zeroed(test, sizeof(*w));
	struct end *a = end_a(test);

	a->cq = ulp_cq(a, on_completion, w, vector);
	ulp_connect(a, end_b(test), IB_QPT_RC);
	w->qp = a->qp;
	ASSERT_OK(test, ib_req_notify_cq(a->cq, IB_CQ_NEXT_COMP));
	return w;
}

/* Each case has a thread of its own, so there is nothing to undo. */
static void stay_on_cpu(struct kunit *test, int cpu)
{
	ASSERT_OK(test, set_cpus_allowed_ptr(current, cpumask_of(cpu)));
}

/* Over veth, each of these verbs produces its completion before it returns. */
static void handler_never_runs_inside_a_verb(struct kunit *test)
{
	struct ib_qp_attr error = { .qp_state = IB_QPS_ERR };
	struct watch *w = watched_qp(test, 0);
	struct ib_recv_wr recv = {};

	stay_on_cpu(test, 0);
	WRITE_ONCE(w->in_verb, current);
	ASSERT_OK(test, post_empty_write(w->qp));
	EVENTUALLY(test, atomic_read(&w->left) == 1);
	ASSERT_OK(test, ib_post_recv(w->qp, &recv, NULL));
	ASSERT_OK(test, ib_modify_qp(w->qp, &error, IB_QP_STATE));
	EVENTUALLY(test, atomic_read(&w->left) == 2);
	ASSERT_OK(test, post_empty_write(w->qp));
	EVENTUALLY(test, atomic_read(&w->left) == 3);
	ASSERT_OK(test, ib_post_recv(w->qp, &recv, NULL));
	EVENTUALLY(test, atomic_read(&w->left) == 4);
	KUNIT_EXPECT_EQ(test, w->inside_verb, 0);
}

static void handler_that_posts_is_not_entered_again(struct kunit *test)
{
	struct watch *w = watched_qp(test, 0);

	w->reposts = 50;
	ASSERT_OK(test, post_empty_write(w->qp));
	EVENTUALLY(test, atomic_read(&w->left) == 51);
	KUNIT_EXPECT_EQ(test, w->overlaps, 0);
}

static void handler_never_runs_on_two_cpus_at_once(struct kunit *test)
{
	struct watch *w;

	if (!cpu_online(1))
		kunit_skip(test, "needs two CPUs");
	stay_on_cpu(test, 0);
	w = watched_qp(test, 1);

	WRITE_ONCE(w->hold, true);
	ASSERT_OK(test, post_empty_write(w->qp));
	EVENTUALLY(test, atomic_read(&w->entered) == 1);
	ASSERT_OK(test, post_empty_write(w->qp));
	ulp_wait(end_a(test), IB_WC_SUCCESS);
	ulp_wait(end_a(test), IB_WC_SUCCESS);
	/* Gives a wrongly scheduled second call the chance to start. */
	msleep(50);
	WRITE_ONCE(w->hold, false);

	EVENTUALLY(test, atomic_read(&w->left) == 2);
	KUNIT_EXPECT_EQ(test, w->overlaps, 0);
}

/* ib_free_cq() counts on this: it cancels what the handler starts before it calls the driver. */
static void no_handler_outlasts_the_last_qp(struct kunit *test)
{
	struct watch *w;

	if (!cpu_online(1))
		kunit_skip(test, "needs two CPUs");
	stay_on_cpu(test, 0);
	w = watched_qp(test, 1);

	w->linger_ms = 300;
	ASSERT_OK(test, post_empty_write(w->qp));
	EVENTUALLY(test, atomic_read(&w->entered) == 1);
	ulp_destroy_qp(end_a(test));
	KUNIT_EXPECT_EQ(test, atomic_read(&w->left), 1);
}

static void each_cpu_has_a_vector(struct kunit *test)
{
	struct ib_cq_init_attr beyond = { .cqe = 1, .comp_vector = num_possible_cpus() };
	struct ib_device *device = end_a(test)->device;
	int cpu, poster, calls;

	KUNIT_ASSERT_EQ(test, device->num_comp_vectors, num_possible_cpus());
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_cq(device, NULL, NULL, NULL, &beyond)), -EINVAL);

	for_each_online_cpu(cpu) {
		struct watch *w = watched_qp(test, cpu);

		calls = 0;
		for_each_online_cpu(poster) {
			stay_on_cpu(test, poster);
			ASSERT_OK(test, post_empty_write(w->qp));
			calls++;
			EVENTUALLY(test, atomic_read_acquire(&w->left) == calls);
			KUNIT_EXPECT_EQ(test, w->cpu, cpu);
		}
	}
}

static void arming_reports_a_missed_completion(struct kunit *test)
{
	const int flags = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct watch *w = watched_qp(test, 0);
	struct end *a = end_a(test);

	ASSERT_OK(test, post_empty_write(w->qp));
	EVENTUALLY(test, atomic_read(&w->left) == 1);
	KUNIT_EXPECT_GT(test, ib_req_notify_cq(a->cq, flags), 0);
	ulp_wait(a, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(a->cq, flags), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(verbs_work_with_interrupts_off),
	KUNIT_CASE(verbs_work_in_an_interrupt),
	KUNIT_CASE(handler_never_runs_inside_a_verb),
	KUNIT_CASE(handler_that_posts_is_not_entered_again),
	KUNIT_CASE(handler_never_runs_on_two_cpus_at_once),
	KUNIT_CASE(no_handler_outlasts_the_last_qp),
	KUNIT_CASE(each_cpu_has_a_vector),
	KUNIT_CASE(arming_reports_a_missed_completion),
	{}
};

static struct kunit_suite suite = {
	.name = "swroce_context",
	.init = ulp_init,
	.test_cases = cases,
};

kunit_test_suite(suite);
