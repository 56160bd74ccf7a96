server: server.cpp
	g++ -O2 -g server.cpp -o server
