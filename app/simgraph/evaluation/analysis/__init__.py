"""The description of a network, as section 3 of the SimGraph paper describes Twitter."""
