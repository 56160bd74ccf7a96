// Stands in for a server: it opens 200,000 sessions, and keeps them while it answers requests.
#include <chrono>
#include <cstdio>
#include <memory>
#include <set>
#include <thread>
#include <vector>

struct Session {
    bool authenticated = false;
    double last_seen = 0;
    std::set<int> subscriptions;
    int user = 0;
    long bytes_sent = 0;
    bool closing = false;
};

std::vector<std::unique_ptr<Session>> sessions;

int main() {
    for (int user = 0; user < 200000; user++) {
        sessions.push_back(std::make_unique<Session>());
        sessions.back()->user = user;
        if (user % 100 == 0) sessions.back()->subscriptions.insert(7);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    long delivered = 0;
    for (const auto &session : sessions) delivered += session->subscriptions.count(7);
    std::printf("%ld messages delivered\n", delivered);
}
