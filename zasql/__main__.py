from zasql.interfaces.cli import main

main()
