from ascend_sim.cli import main

main()
