/* SPDX-License-Identifier: BSD-2-Clause */
/* The auto policy for the target cpu. */
#include "check.h"

static void bind_to(const char *cpus)
{
	assert_true(cpuset_parse(span_of(cpus), &process->binding));
}

/* The choice of each process, from the CPU list of each. */
static const char *chosen_for(const char *bindings, bool has_launcher)
{
	static char names[256];
	struct span rest = span_of(bindings), cpus;

	names[0] = '\0';
	for (int rank = 0; span_next(&rest, " ", &cpus); rank++) {
		process->local_rank = has_launcher ? rank : UNKNOWN;
		assert_true(cpuset_parse(cpus, &process->binding));
		append_word(names, sizeof(names), chosen("auto", "cpu"));
	}
	return names;
}

TEST(the_numa_node_comes_before_the_package)
{
	add_numa(0, 0, "0-3");
	add_numa(1, 1, "4-7");
	add_numa(2, 1, "8-11");
	add_nic("other", "1c", 0, 400);
	add_nic("package", "2c", 1, 300);
	add_nic("numa", "3c", 2, 200);
	bind_to("9");
	assert_string_equal(ranked("auto", "cpu"), "numa package other");
	bind_to("0-11");
	assert_string_equal(ranked("auto", "cpu"), "other package numa");
}

TEST(block_cyclic_and_unbound_ranks_each_get_their_own_nic)
{
	add_sample_machine();
	assert_string_equal(chosen_for("0 1 8 9", true),
			    "mlx5_0 mlx5_1 mlx5_3 mlx5_2");
	assert_string_equal(chosen_for("0 8 1 9", true),
			    "mlx5_0 mlx5_3 mlx5_1 mlx5_2");
	assert_string_equal(chosen_for("0-15 0-15 0-15 0-15", true),
			    "mlx5_0 mlx5_1 mlx5_2 mlx5_3");
}

static void assert_even_use(int sockets, int nics_each, int rounds, bool cyclic)
{
	int ranks_each = nics_each * rounds, uses[16] = {0};
	char text[16];

	fixture_reset();
	for (int socket = 0; socket < sockets; socket++) {
		snprintf(text, sizeof(text), "%d", socket);
		add_numa(socket, socket, text);
		for (int i = 0; i < nics_each; i++) {
			snprintf(text, sizeof(text), "%x",
				 (unsigned int) (socket * 16 + i));
			add_nic(text, text, socket, 200);
		}
	}
	for (int rank = 0; rank < sockets * ranks_each; rank++) {
		int socket = cyclic ? rank % sockets : rank / ranks_each;
		const struct nic *nic;

		process->local_rank = rank;
		process->binding = machine->numas[socket].cpus;
		nic = the_nic(chosen("auto", "cpu"));
		assert_int_equal(machine_place(machine, nic->addr)->numa,
				 socket);
		if (++uses[nic - machine->nics] > rounds)
			fail_msg("%d sockets, %d NICs and %d %s ranks each: "
				 "uneven",
				 sockets, nics_each, ranks_each,
				 cyclic ? "cyclic" : "block");
	}
}

TEST(ranks_use_the_nics_evenly_on_any_regular_machine)
{
	for (int sockets = 1; sockets <= 4; sockets++) {
		for (int nics = 1; nics <= 4; nics++) {
			assert_even_use(sockets, nics, 1, false);
			assert_even_use(sockets, nics, 1, true);
			assert_even_use(sockets, nics, 2, true);
			assert_even_use(sockets, nics, 12, false);
		}
	}
}

TEST(without_a_launcher_the_position_of_the_cpus_decides)
{
	add_sample_machine();
	assert_string_equal(chosen_for("0-3 4-7 8-11 12-15", false),
			    "mlx5_0 mlx5_1 mlx5_2 mlx5_3");
	assert_string_equal(chosen_for("0 1 2 3", false),
			    "mlx5_0 mlx5_1 mlx5_0 mlx5_1");
}

TEST(second_threads_do_not_shift_the_position)
{
	add_numa(0, 0, "0-7");
	add_nic("a", "1c", 0, 200);
	add_nic("b", "2c", 0, 200);
	assert_string_equal(chosen_for("0-1,4-5 2-3,6-7", false), "a b");
}

TEST(with_nothing_else_the_process_id_decides)
{
	add_sample_machine();
	process->pid = 4002;
	assert_string_equal(chosen("auto", "cpu"), "mlx5_2");
	process->pid = 4003;
	assert_string_equal(chosen("auto", "cpu"), "mlx5_3");
}

TEST(the_nics_of_gpus_come_before_a_nearer_storage_port)
{
	add_numa(0, 0, "0-3");
	add_numa(1, 1, "4-7");
	add_gpu("10/11/17", 0);
	add_nic("compute", "10/11/1c", 0, 200);
	add_nic("storage", "20/21/2c", 1, 400);
	add_nic("slow", "20/22/2d", 1, 25);
	bind_to("4");
	assert_string_equal(ranked("auto", "cpu"), "compute storage slow");
}

TEST(virtual_functions_add_no_speed_to_their_link_layer)
{
	add_nic("ib", "1c", 0, 300);
	add_nic("eth", "2c", 0, 200)->link_layer = LINK_ETHERNET;
	add_vf("eth_vf", "2c:00.2", "eth");
	assert_string_equal(chosen("auto", "cpu"), "ib");

	/* Nor does one that ranks apart from its parent. */
	the_nic("eth_vf")->rate_mbps = 150000;
	assert_string_equal(chosen("auto", "cpu"), "ib");
}

TEST(ranks_are_shared_between_wires_before_their_functions)
{
	add_numa(0, 0, "0-3");
	add_nic("a", "1c", 0, 200);
	add_vf("a_vf", "1c:00.2", "a");
	add_nic("b", "2c", 0, 200);
	assert_string_equal(chosen_for("0 1", true), "a b");
}

TEST(a_wire_with_more_functions_gets_no_more_ranks)
{
	add_numa(0, 0, "0-7");
	add_nic("a", "1c", 0, 200);
	add_vf("a_vf0", "1c:00.2", "a");
	add_vf("a_vf1", "1c:00.3", "a");
	add_nic("b", "2c", 0, 200);
	assert_string_equal(chosen_for("0 1 2 3 4 5", false),
			    "a b a_vf0 b a_vf1 b");
	assert_string_equal(chosen_for("0 1 2 3 4 5", true),
			    "a b b a_vf0 a_vf1 b");
}

/* The first two ranks of a socket must not meet on one physical port. */
TEST(virtual_functions_do_not_upset_cyclic_placement)
{
	static const char *const names[] = {"a", "b", "c", "d"};
	const struct nic *used[4];
	char vf[8], addr[16];

	add_numa(0, 0, "0");
	add_numa(1, 1, "1");
	for (int i = 0; i < 4; i++) {
		add_nic(names[i], names[i], i / 2, 200);
		snprintf(vf, sizeof(vf), "%s_vf", names[i]);
		snprintf(addr, sizeof(addr), "%s:00.2", names[i]);
		add_vf(vf, addr, names[i]);
	}
	for (int rank = 0; rank < 4; rank++) {
		process->local_rank = rank;
		process->binding = machine->numas[rank % 2].cpus;
		used[rank] = the_nic(chosen("auto", "cpu"));
	}
	assert_false(nics_share_phys_port(used[0], used[2]));
	assert_false(nics_share_phys_port(used[1], used[3]));
}

TEST(a_socket_without_gpus_keeps_its_nic_and_the_rails_test_takes_it_in)
{
	add_numa(0, 0, "0-3");
	add_numa(1, 1, "4-7");
	add_gpu("10/17", 0);
	add_nic("a", "10/1c", 0, 200);
	add_nic("b", "20/2c", 1, 200);
	bind_to("4");
	assert_string_equal(chosen("auto", "cpu"), "b");
	assert_string_equal(chosen("auto", "gpu:0"), "a");
	assert_true(plan_verdict_on(&fixture.plan, the_nic("b"))->handed_out);
}
