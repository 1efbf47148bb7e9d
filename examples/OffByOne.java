import java.util.Scanner;

public class OffByOne {
    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        long[] values = new long[in.nextInt()];
        for (int i = 0; i < values.length; i++) values[i] = in.nextLong();
        long total = 0;
        for (int i = 1; i <= values.length; i++) total += values[i];
        System.out.println(total);
    }
}
