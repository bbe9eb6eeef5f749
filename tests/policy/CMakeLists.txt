toolcell_test(policy SOURCES judge_test.cpp policy_file_test.cpp USES toolcell_policy)
