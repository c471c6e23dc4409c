from _dredge_command import main

main()
