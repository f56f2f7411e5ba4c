// Takes the token out of the address bar, where it could be copied or seen. A cookie has it now.
const address = new URL(location);
address.searchParams.delete("token");
history.replaceState(history.state, "", address);
